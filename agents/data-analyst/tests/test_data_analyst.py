def test_a_question_about_data_is_answered_from_the_sample(assistant):
    chat = assistant("data-analyst", "expenses", "helpdesk")
    chat.model.calls("run_sql", sql="SELECT region, count(*) AS customers FROM customers GROUP BY 1").says("Ten.")
    reply = chat.say("how many customers do we have per region?").expect(agent="data-analyst", approval=False)
    assert reply.result == "region   | customers\nAmericas | 3\nAsia     | 3\nEurope   | 4"
    assert "CREATE TABLE orders" in str(chat.model.requests[-2].body)


def test_the_model_is_told_why_a_query_failed(assistant):
    chat = assistant("data-analyst")
    chat.call("run_sql", sql="SELECT total FROM orders")
    assert "no such column: total" in chat.model.requests[-1].messages[-1].text


def test_a_write_is_refused(assistant):
    assistant("data-analyst").call("run_sql", sql="DELETE FROM orders").expect(result="read-only")
