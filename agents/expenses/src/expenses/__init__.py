"""Expenses: budgets, and claims against them."""

from agent_core import AgentConfig

from .dates import tell_date
from .tools import check_budget, list_claims, submit_claim

config = AgentConfig(
    name="expenses",
    description="Submits and lists the user's own expense claims, and tells what is left of their budgets.",
    instructions=(
        "You handle the user's work expenses. Take every figure from a tool. Submit a claim only when the user "
        "wants one, and ask for the amount if it is missing. Amounts are US dollars: for another currency, ask what "
        "it cost in dollars. Travel covers flights, trains, taxis, fuel, parking and hotels; meals covers food and "
        "coffee; equipment covers computers, monitors, keyboards, headsets and furniture; training covers courses, "
        "books and conferences; supplies covers paper, pens and notebooks. A submitted claim is not yet paid."
    ),
    examples=[
        "how much is left in my travel budget?",
        "What are my budgets this year?",
        "what's my allowance for meals",
        "can I still afford a $600 course?",
        "how much have I spent on equipment so far?",
        "am I close to my spending limit?",
        "is there any training money left for me",
        "I need to submit an expense",
        "claim $42.50 for a taxi to the airport",
        "Expense 18 dollars for lunch yesterday",
        "I paid for a client dinner with my own card, how do I get the money back?",
        "please reimburse me 320 for the hotel on 14 March",
        "bought a keyboard for my home office, $79, put it on expenses",
        "file a claim for my conference ticket",
        "I have a receipt for parking",
        "log 12.99 for notebooks and pens under supplies",
        "can I get my train fare refunded by the company?",
        "show my expense claims",
        "did my flight claim go through?",
        "what have I claimed recently?",
    ],
    tools=[check_budget, list_claims, submit_claim],
    context=[tell_date],
)
