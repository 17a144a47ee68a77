// Lends Claude Code's own model to the judge. It only carries messages: memory/recall/relay.py decides everything.

// Linux refuses to start a process whose environment holds a very long value.
const MAX_REPLY_CHARS = 10000;

async function isOptedIn($) {
  const home = (await $.env.get("HOME")) || (await $.env.get("USERPROFILE"));
  const folder = ((await $.env.get("CLAUDE_CONFIG_DIR")) || "~/.claude").replace(/^~/, () => home);
  const config = JSON.parse((await $.fs.read(`${folder}/memory-recall/config.json`)).trim().toLowerCase());
  const setting = (key) => config[key] ?? key.split(".").reduce((section, name) => section?.[name], config);
  const isDisabled = /^(1|true|yes|on)$/i.test(await $.env.get("MEMORY_RECALL_DISABLE"));
  const isOn = !isDisabled && setting("retrieval.enabled") !== false && setting("retrieval.judge.enabled") === true;
  return isOn && setting("retrieval.judge.transport") === "client";
}

async function askJudge($, event) {
  const script = `${$.plugin.root}/hooks/launch.py`;
  const run = await $.process.run(["python3", "-I", "-S", "-X", "utf8", script, "memory.recall.relay"], {
    stdin: JSON.stringify(event),
    timeoutMs: 10000,
  });
  const { ticket, request } = JSON.parse(run.stdout || "{}");
  if (!request) return "";
  const result = await $.model.complete(request).catch((error) => ({ reason: String(error) }));
  return JSON.stringify({ ticket, result: { ...result, text: result.text?.slice(0, MAX_REPLY_CHARS) } });
}

export function register(on) {
  on("classic.UserPromptSubmit", async ($, event, next) => {
    // After any failure the command hook runs all the same, finds no reply, and lets BM25 answer.
    const isOn = await isOptedIn($).catch(() => false);
    if (isOn) await $.env.set("MEMORY_RECALL_CLIENT_REPLY", await askJudge($, event).catch(() => ""));
    try {
      return await next(event);
    } finally {
      if (isOn) await $.env.set("MEMORY_RECALL_CLIENT_REPLY", "");
    }
  });
}
