// Lends Claude Code's own model to Python. It only carries messages: recall/relay.py and curate/background/ decide.

// Linux refuses to start a process whose environment holds a very long value.
const MAX_REPLY_CHARS = 10000;

// Only spares the user a process. Python reads the settings again, with the repository's.
async function isLent($, transport, ...switches) {
  // As Python finds it. On Windows HOME may be set too, and name another folder.
  const home = (await $.env.get("OS")) === "Windows_NT" ? await $.env.get("USERPROFILE") : await $.env.get("HOME");
  const folder = ((await $.env.get("CLAUDE_CONFIG_DIR")) || "~/.claude").replace(/^~/, () => home);
  const config = JSON.parse((await $.fs.read(`${folder}/memory-recall/config.json`)).trim().toLowerCase());
  const setting = (key) => config[key] ?? key.split(".").reduce((section, name) => section?.[name], config);
  const isDisabled = /^(1|true|yes|on)$/i.test(await $.env.get("MEMORY_RECALL_DISABLE"));
  const isOn = !isDisabled && setting("retrieval.enabled") !== false && switches.some((key) => setting(key) === true);
  return isOn && setting(transport) === "client";
}

// What a command hook would be started with.
async function launch($, handler, fields) {
  const { transcriptPath, promptId } = await $.session.info();
  const place = { session_id: await $.session.id(), cwd: await $.session.cwd(), transcript_path: transcriptPath };
  return {
    argv: ["python3", "-I", "-S", "-X", "utf8", `${$.plugin.root}/hooks/launch.py`, handler],
    env: { ...(await $.process.hookEnv()), MEMORY_RECALL_DIALOGUE: "1" },
    event: JSON.stringify({ ...place, prompt_id: promptId, ...fields }),
  };
}

function complete($, request) {
  return $.model.complete(request).catch((error) => ({ reason: String(error) }));
}

async function askJudge($, prompt) {
  const { argv, env, event } = await launch($, "memory.recall.relay", { prompt });
  const run = await $.process.run(argv, { env, stdin: event, timeoutMs: 10000 });
  const { ticket, request } = JSON.parse(run.stdout || "{}");
  if (!request) return "";
  const result = await complete($, request);
  return JSON.stringify({ ticket, result: { ...result, text: result.text?.slice(0, MAX_REPLY_CHARS) } });
}

async function lendAfterTurn($) {
  if (!(await isLent($, "curation.transport", "curation.auto_capture", "curation.auto_enrich"))) return;
  const { argv, env, event } = await launch($, "memory.curate.background.after_turn", {});
  const { token } = await $.process.open({ argv, env });
  await converse($, token, event).finally(() => $.process.close({ token }));
}

// After the event, each line that the child prints is a request, and gets one line back.
async function converse($, token, event) {
  await $.process.send({ token, text: `${event}\n` });
  let line = "";
  for (;;) {
    const piece = await $.process.read({ token });
    if (piece.exit) return;
    if (piece.stream === "stdout") line += piece.text;
    if (!line.endsWith("\n")) continue;
    const result = await complete($, JSON.parse(line).request);
    await $.process.send({ token, text: `${JSON.stringify(result)}\n` });
    line = "";
  }
}

export function register(on) {
  // Managed settings switch off a module's `classic.UserPromptSubmit`, but not this. The command hook runs in `next`.
  on("prompt.submit", async ($, event, next) => {
    // After any failure the command hook runs all the same, finds no reply, and lets BM25 answer.
    const isOn = await isLent($, "retrieval.judge.transport", "retrieval.judge.enabled").catch(() => false);
    if (isOn) await $.env.set("MEMORY_RECALL_CLIENT_REPLY", await askJudge($, event.text).catch(() => ""));
    try {
      return await next(event);
    } finally {
      if (isOn) await $.env.set("MEMORY_RECALL_CLIENT_REPLY", "");
    }
  });
  on("turn.complete", ($, event, next) => {
    // Not awaited, so that no prompt waits for it.
    if (!event.agentId) lendAfterTurn($).catch(() => {});
    return next(event);
  });
}
