// Gives Python what only a module can reach: Claude Code's own model, and its dialog. Python makes every decision.

const PROGRAM = "import sys; sys.path.append(sys.argv[1]); from memory.entry import main; main(sys.argv[2])";
// The same as the prompt hook's timeout in hooks.json.
const PROMPT_TIMEOUT_MS = 15000;

// Whether the user's config turns one of these on. This only saves starting Python, which reads the settings again.
async function isOn($, ...switches) {
  // On Windows HOME may be set too, and name a folder that Python does not use.
  const home = (await $.env.get("OS")) === "Windows_NT" ? await $.env.get("USERPROFILE") : await $.env.get("HOME");
  const folder = ((await $.env.get("CLAUDE_CONFIG_DIR")) || "~/.claude").replace(/^~/, () => home);
  const config = JSON.parse((await $.fs.read(`${folder}/memory-recall/config.json`)).trim().toLowerCase());
  return switches.some((key) => (config[key] ?? key.split(".").reduce((at, name) => at?.[name], config)) === true);
}

// Runs a handler on an event, as a command hook would be run, and returns its output.
async function run($, options, handler, fields, timeoutMs) {
  const { transcriptPath, promptId } = await $.session.info();
  const session = { session_id: await $.session.id(), cwd: await $.session.cwd(), transcript_path: transcriptPath };
  const { token } = await $.process.open({
    argv: ["python3", "-I", "-S", "-X", "utf8", "-c", PROGRAM, $.plugin.root, handler],
    env: {
      ...(await $.process.hookEnv()),
      CLAUDE_PLUGIN_OPTION_API_KEY: options.api_key ?? "",
      MEMORY_RECALL_DIALOGUE: "1",
    },
  });
  const close = () => $.process.close({ token }).catch(() => {});
  const timer = timeoutMs && $.clock.after(timeoutMs, close);
  try {
    return await converse($, token, { ...session, prompt_id: promptId, ...fields });
  } finally {
    if (timer) timer.cancel();
    close();
  }
}

// Each whole line from Python is a request, and gets one line back. What follows the last line is its output.
async function converse($, token, event) {
  const send = (message) => $.process.send({ token, text: `${JSON.stringify(message)}\n` });
  await send(event);
  let text = "";
  for (;;) {
    const piece = await $.process.read({ token });
    if (piece.exit) return JSON.parse(text || "{}");
    if (piece.stream === "stdout") text += piece.text;
    if (!text.endsWith("\n")) continue;
    const { request, question, options } = JSON.parse(text);
    text = "";
    const reply = question ? $.ui.ask(question, { options, header: "Notes" }) : $.model.complete(request);
    await send(await reply.catch((error) => ({ reason: String(error) })));
  }
}

async function askOnce($, options) {
  const { systemMessage } = await run($, options, "memory.recall.consent", {});
  if (systemMessage) $.ui.log(systemMessage);
}

async function startBackgroundWork($, options) {
  if (await isOn($, "curation.auto_capture", "curation.auto_enrich")) {
    await run($, options, "memory.curate.background", {});
  }
}

// Runs the whole prompt hook here, where it has a model. The command hook then only prints its output.
async function answerPrompt($, options, prompt) {
  $.ui.status("the judge is choosing notes…");
  try {
    const event = { hook_event_name: "UserPromptSubmit", prompt };
    const output = await run($, options, "memory.recall.hook", event, PROMPT_TIMEOUT_MS);
    await $.env.set("MEMORY_RECALL_ANSWER", `${await $.session.id()} ${JSON.stringify(output)}`);
  } finally {
    $.ui.status(undefined);
  }
}

export function register(on, options) {
  // Only the prompt's handler is awaited, so nothing else delays the user.
  on("session.start", async ($, event, next) => {
    await $.env.set("MEMORY_RECALL_MODULE", event.isInteractive ? "interactive" : "headless");
    if (event.isInteractive) {
      askOnce($, options).then(() => startBackgroundWork($, options)).catch(() => {});
    }
    return next(event);
  });
  on("turn.complete", ($, event, next) => {
    if (!event.agentId) startBackgroundWork($, options).catch(() => {});
    return next(event);
  });
  // Managed settings switch off a module's `classic.UserPromptSubmit`, but not this. The command hook runs in `next`.
  on("prompt.submit", async ($, event, next) => {
    if (!(await isOn($, "retrieval.judge.enabled").catch(() => false))) return next(event);
    // After a failure the command hook finds no output to print, so it searches by itself.
    await answerPrompt($, options, event.text).catch(() => {});
    return next(event).finally(() => $.env.set("MEMORY_RECALL_ANSWER", undefined));
  });
}
