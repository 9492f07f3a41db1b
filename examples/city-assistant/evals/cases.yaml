# Model-labelled. `tool` and `arguments` are judged only when a model is configured.
- message: A hotel near the Colosseum with parking under 80 euros
  specialist: accommodation
  tool: find_stays
  arguments: {kind: hotel, max_price: 80}
- {message: "Is there a hostel in Florence?", specialist: accommodation, tool: find_stays, arguments: {kind: hostel}}
- {message: "We need a flat to rent for a week that takes pets", specialist: accommodation, tool: find_stays}
- {message: "Where can I get pizza by the slice?", specialist: restaurants, tool: find_restaurants}
- {message: "A fish restaurant for our anniversary", specialist: restaurants, tool: find_restaurants}
- {message: "Which museums would kids enjoy?", specialist: activities, tool: find_activities}
- {message: "Are there any bike tours?", specialist: activities, tool: find_activities}
- {message: "Is Rome rainy in November?", specialist: weather, tool: usual_weather}
- {message: "How warm does Florence get in May?", specialist: weather, tool: usual_weather, arguments: {city: Florence}}
- dialogue:
    - {message: "Find a B&B near the Pantheon", specialist: accommodation}
    - {message: "anything cheaper?", specialist: accommodation}
    - {message: "and a vegan place for dinner?", specialist: restaurants}
