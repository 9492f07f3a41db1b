async def test_the_model_sees_the_schema_and_queries_the_sample(call, model):
    result = await call("run_sql", sql="SELECT region, count(*) AS customers FROM customers GROUP BY 1")
    assert result == "region   | customers\nAmericas | 3\nAsia     | 3\nEurope   | 4"
    assert "CREATE TABLE orders" in str(model.requests[-2].body)


async def test_the_model_is_told_why_a_query_failed(call, model):
    await call("run_sql", sql="SELECT total FROM orders")
    assert "no such column: total" in model.requests[-1].messages[-1].text


async def test_a_write_is_refused(call):
    assert "read-only" in await call("run_sql", sql="DELETE FROM orders")
