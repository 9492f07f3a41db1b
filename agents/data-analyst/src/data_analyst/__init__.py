"""The data analyst: answers questions with read-only SQL."""

from agent_core import AgentConfig

from .tools import describe_database, run_sql

config = AgentConfig(
    name="data-analyst",
    description="Answers questions about company data, such as sales, orders, customers and products, with SQL.",
    instructions=(
        "You answer questions about the database below by running SQLite queries. Let SQL do the counting and "
        "adding, and report only figures that a query returned. If a query fails, correct it and try again. "
        "Say so when a result was cut. You cannot change data."
    ),
    examples=[
        "what was our total revenue?",
        "Who are our top five customers?",
        "how many orders did we get in March",
        "which product sells best?",
        "break down sales by region",
        "show me the monthly revenue trend",
        "what's the average order value?",
        "compare Q1 and Q2 sales",
        "how many customers do we have in Europe?",
        "list the orders that were cancelled",
        "which clients haven't bought anything yet?",
        "what is the most expensive item in our catalogue?",
        "how many units of each product did we ship?",
        "what percentage of orders are still pending?",
        "pull the numbers on our biggest deals last year",
        "What tables are in the database?",
        "which columns does the orders table have",
        "run SELECT count(*) FROM customers",
        "write a SQL query to find duplicate rows",
        "I need a quick report from our data, grouped by category",
    ],
    tools=[run_sql],
    context=[describe_database],
)
