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
      mountain? {\"topic\": \"other\"}"},{"role":"user","content":"Which jumper should
      I buy for the winter?"}]}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: '{"id": "chatcmpl_05d79d547e0c4738aa689837", "object": "chat.completion",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "message":
        {"role": "assistant", "content": "{\"topic\": \"fashion\"}"}, "finish_reason":
        "stop"}], "usage": {"prompt_tokens": 271, "completion_tokens": 6, "total_tokens":
        277}}'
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
      to your client.\nYour client: Robin, 34, cycles to an office job in a rainy
      city. Likes navy, olive and loose cuts. Wool itches. Spends up to 120 euros
      a piece."},{"role":"user","content":"Which jumper should I buy for the winter?"},{"role":"assistant","content":"[judge
      passed this to adviser] {\"topic\": \"fashion\"}"}],"stream_options":{"include_usage":true}}'
    headers: {}
    method: POST
    uri: https://model.invalid/v1/chat/completions
  response:
    body:
      string: 'data: {"id": "chatcmpl_2ec62fb0f4e54e5d9103f2d2", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"role": "assistant", "content": ""}, "finish_reason": null}]}


        data: {"id": "chatcmpl_2ec62fb0f4e54e5d9103f2d2", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "A loose one in navy cotton, si"}, "finish_reason": null}]}


        data: {"id": "chatcmpl_2ec62fb0f4e54e5d9103f2d2", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {"content": "nce wool itches."}, "finish_reason": null}]}


        data: {"id": "chatcmpl_2ec62fb0f4e54e5d9103f2d2", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [{"index": 0, "delta":
        {}, "finish_reason": "stop"}]}


        data: {"id": "chatcmpl_2ec62fb0f4e54e5d9103f2d2", "object": "chat.completion.chunk",
        "created": 1798902916, "model": "scripted", "choices": [], "usage": {"prompt_tokens":
        134, "completion_tokens": 12, "total_tokens": 146}}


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
