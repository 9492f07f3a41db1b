interactions:
- request:
    body: '{"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"Verdict","schema":{"properties":{"topic":{"enum":["fashion","other"],"title":"Topic","type":"string"}},"required":["topic"],"title":"Verdict","type":"object"},"strict":false}},"store":false,"model":"scripted","messages":[{"role":"system","content":"Give
      the topic of the user''s latest message. Do not answer it.\n\"fashion\" is clothes,
      shoes, accessories, trends and what to wear. Everything else is \"other\".\nA
      follow-up that names no subject is \"fashion\" if it can continue an earlier
      question about fashion, even when other questions came between.\n\nWhich shoes
      go with a grey suit? fashion\nHow long do I boil an egg? other\nWere flares
      popular in the seventies? fashion\nWho won the tennis final? other\nWhich coat
      should I get? {\"topic\": \"fashion\"}\nIs that still so now? {\"topic\": \"fashion\"}\nHow
      do those differ from this year''s? {\"topic\": \"fashion\"}\nWhat is the tallest
      mountain? {\"topic\": \"other\"}"},{"role":"user","content":"What were the fashion
      trends twenty years ago?"}]}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: '{"id": "chatcmpl_3a7eb573e83a412ebc271815", "object": "chat.completion",
        "created": 1798902915, "model": "scripted", "choices": [{"index": 0, "message":
        {"role": "assistant", "content": "{\"topic\": \"fashion\"}"}, "finish_reason":
        "stop"}], "usage": {"prompt_tokens": 273, "completion_tokens": 6, "total_tokens":
        279}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"stream":true,"store":false,"model":"scripted","messages":[{"role":"system","content":"You
      are a personal stylist. Answer in three sentences at most, and suit your advice
      to your client.\nYou know nothing of this client''s taste or budget. Ask, when
      the answer depends on it."},{"role":"user","content":"What were the fashion
      trends twenty years ago?"},{"role":"assistant","content":"[judge passed this
      to adviser] {\"topic\": \"fashion\"}"}],"stream_options":{"include_usage":true}}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: 'data: {"id": "chatcmpl_76f7edf337a3417993b3cf3f", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"role": "assistant", "content": ""}, "finish_reason": null}]}


        data: {"id": "chatcmpl_76f7edf337a3417993b3cf3f", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "Skinny jeans, waistcoats and b"}, "finish_reason": null}]}


        data: {"id": "chatcmpl_76f7edf337a3417993b3cf3f", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "allet flats."}, "finish_reason": null}]}


        data: {"id": "chatcmpl_76f7edf337a3417993b3cf3f", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {}, "finish_reason": "stop"}]}


        data: {"id": "chatcmpl_76f7edf337a3417993b3cf3f", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [], "usage": {"prompt_tokens":
        121, "completion_tokens": 11, "total_tokens": 132}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream; charset=utf-8
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"Verdict","schema":{"properties":{"topic":{"enum":["fashion","other"],"title":"Topic","type":"string"}},"required":["topic"],"title":"Verdict","type":"object"},"strict":false}},"store":false,"model":"scripted","messages":[{"role":"system","content":"Give
      the topic of the user''s latest message. Do not answer it.\n\"fashion\" is clothes,
      shoes, accessories, trends and what to wear. Everything else is \"other\".\nA
      follow-up that names no subject is \"fashion\" if it can continue an earlier
      question about fashion, even when other questions came between.\n\nWhich shoes
      go with a grey suit? fashion\nHow long do I boil an egg? other\nWere flares
      popular in the seventies? fashion\nWho won the tennis final? other\nWhich coat
      should I get? {\"topic\": \"fashion\"}\nIs that still so now? {\"topic\": \"fashion\"}\nHow
      do those differ from this year''s? {\"topic\": \"fashion\"}\nWhat is the tallest
      mountain? {\"topic\": \"other\"}"},{"role":"user","content":"What were the fashion
      trends twenty years ago?"},{"role":"assistant","content":"Skinny jeans, waistcoats
      and ballet flats."},{"role":"user","content":"How many players are in a football
      team?"}]}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: '{"id": "chatcmpl_4d6cda76fa2141a2814e2fa7", "object": "chat.completion",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "message":
        {"role": "assistant", "content": "{\"topic\": \"other\"}"}, "finish_reason":
        "stop"}], "usage": {"prompt_tokens": 309, "completion_tokens": 5, "total_tokens":
        314}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"stream":true,"store":false,"model":"scripted","messages":[{"role":"system","content":"Answer
      the question in two sentences at most. Say so if you do not know."},{"role":"user","content":"How
      many players are in a football team?"},{"role":"assistant","content":"[judge
      passed this to adviser] {\"topic\": \"other\"}"}],"stream_options":{"include_usage":true}}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: 'data: {"id": "chatcmpl_fbe73b6106a84f9fb9e97506", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"role": "assistant", "content": ""}, "finish_reason": null}]}


        data: {"id": "chatcmpl_fbe73b6106a84f9fb9e97506", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "Eleven, one of whom is the goa"}, "finish_reason": null}]}


        data: {"id": "chatcmpl_fbe73b6106a84f9fb9e97506", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "lkeeper."}, "finish_reason": null}]}


        data: {"id": "chatcmpl_fbe73b6106a84f9fb9e97506", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {}, "finish_reason": "stop"}]}


        data: {"id": "chatcmpl_fbe73b6106a84f9fb9e97506", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [], "usage": {"prompt_tokens":
        91, "completion_tokens": 10, "total_tokens": 101}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream; charset=utf-8
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"stream":false,"response_format":{"type":"json_schema","json_schema":{"name":"Verdict","schema":{"properties":{"topic":{"enum":["fashion","other"],"title":"Topic","type":"string"}},"required":["topic"],"title":"Verdict","type":"object"},"strict":false}},"store":false,"model":"scripted","messages":[{"role":"system","content":"Give
      the topic of the user''s latest message. Do not answer it.\n\"fashion\" is clothes,
      shoes, accessories, trends and what to wear. Everything else is \"other\".\nA
      follow-up that names no subject is \"fashion\" if it can continue an earlier
      question about fashion, even when other questions came between.\n\nWhich shoes
      go with a grey suit? fashion\nHow long do I boil an egg? other\nWere flares
      popular in the seventies? fashion\nWho won the tennis final? other\nWhich coat
      should I get? {\"topic\": \"fashion\"}\nIs that still so now? {\"topic\": \"fashion\"}\nHow
      do those differ from this year''s? {\"topic\": \"fashion\"}\nWhat is the tallest
      mountain? {\"topic\": \"other\"}"},{"role":"user","content":"What were the fashion
      trends twenty years ago?"},{"role":"assistant","content":"Skinny jeans, waistcoats
      and ballet flats."},{"role":"user","content":"How many players are in a football
      team?"},{"role":"assistant","content":"Eleven, one of whom is the goalkeeper."},{"role":"user","content":"How
      do they compare with today?"}]}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: '{"id": "chatcmpl_5d572910761c41bc8568c38d", "object": "chat.completion",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "message":
        {"role": "assistant", "content": "{\"topic\": \"fashion\"}"}, "finish_reason":
        "stop"}], "usage": {"prompt_tokens": 342, "completion_tokens": 6, "total_tokens":
        348}}'
    headers:
      content-type:
      - application/json
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
- request:
    body: '{"stream":true,"store":false,"model":"scripted","messages":[{"role":"system","content":"You
      are a personal stylist. Answer in three sentences at most, and suit your advice
      to your client.\nYou know nothing of this client''s taste or budget. Ask, when
      the answer depends on it."},{"role":"user","content":"What were the fashion
      trends twenty years ago?"},{"role":"assistant","content":"Skinny jeans, waistcoats
      and ballet flats."},{"role":"user","content":"How do they compare with today?"},{"role":"assistant","content":"[judge
      passed this to adviser] {\"topic\": \"fashion\"}"}],"stream_options":{"include_usage":true}}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: 'data: {"id": "chatcmpl_846d0a741a104e6db8632a7d", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"role": "assistant", "content": ""}, "finish_reason": null}]}


        data: {"id": "chatcmpl_846d0a741a104e6db8632a7d", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "Jeans are far wider today, and"}, "finish_reason": null}]}


        data: {"id": "chatcmpl_846d0a741a104e6db8632a7d", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": " ballet flats are back."}, "finish_reason": null}]}


        data: {"id": "chatcmpl_846d0a741a104e6db8632a7d", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {}, "finish_reason": "stop"}]}


        data: {"id": "chatcmpl_846d0a741a104e6db8632a7d", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [], "usage": {"prompt_tokens":
        155, "completion_tokens": 14, "total_tokens": 169}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream; charset=utf-8
    http_version: HTTP/1.1
    status:
      code: 200
      message: OK
version: 1
