// Streams each message to the server in one context, and prints a line of JSON for each reply.
const { Role, TaskState } = require("@a2a-js/sdk");
const { ClientFactory } = require("@a2a-js/sdk/client");

async function main(url, key, ...texts) {
  const client = await new ClientFactory().createFromUrl(url);
  const options = { serviceParameters: { Authorization: `Bearer ${key}` } };
  let contextId = "";
  let waiting = "";
  for (const value of texts) {
    const parts = [{ content: { $case: "text", value } }];
    const message = { messageId: crypto.randomUUID(), role: Role.ROLE_USER, contextId, taskId: waiting, parts };
    const reply = { text: "", updates: 0 };
    for await (const { payload } of client.sendMessageStream({ message }, options)) {
      contextId = payload.value.contextId;
      if (payload.$case === "artifactUpdate") {
        reply.text += payload.value.artifact.parts.map((part) => part.content.value).join("");
        reply.updates += 1;
      } else if (payload.$case === "statusUpdate") {
        reply.state = TaskState[payload.value.status.state];
        waiting = reply.state === "TASK_STATE_INPUT_REQUIRED" ? payload.value.taskId : "";
      }
    }
    console.log(JSON.stringify(reply));
  }
}

main(...process.argv.slice(2));
