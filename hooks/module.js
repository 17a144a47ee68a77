// Gives Python what only a module can reach: Claude Code's own model, and its dialog. Python makes every decision.

const PROGRAM = "import sys; sys.path.append(sys.argv[1]); from memory.entry import main; main(sys.argv[2])";
// The same as the prompt hook's timeout in hooks.json.
const PROMPT_TIMEOUT_MS = 15000;
// The processes that wait for a prompt. There is one, unless two prompts have overlapped.
const idle = [];

// Whether the user's config turns one of these on. This only saves starting Python, which reads the settings again.
async function isOn($, ...switches) {
  // On Windows HOME may be set too, and name a folder that Python does not use.
  const home = (await $.env.get("OS")) === "Windows_NT" ? await $.env.get("USERPROFILE") : await $.env.get("HOME");
  const folder = ((await $.env.get("CLAUDE_CONFIG_DIR")) || "~/.claude").replace(/^~/, () => home);
  const config = JSON.parse((await $.fs.read(`${folder}/memory-recall/config.json`)).trim().toLowerCase());
  return switches.some((key) => (config[key] ?? key.split(".").reduce((at, name) => at?.[name], config)) === true);
}

// Starts a handler with the environment that a command hook would get.
async function start($, options, handler) {
  const hookEnv = await $.process.hookEnv();
  const { token } = await $.process.open({
    argv: ["python3", "-I", "-S", "-X", "utf8", "-c", PROGRAM, $.plugin.root, handler],
    cwd: hookEnv.CLAUDE_PROJECT_DIR,
    env: {
      ...hookEnv,
      CLAUDE_PLUGIN_OPTION_API_KEY: options.api_key ?? "",
      MEMORY_RECALL_DIALOGUE: "1",
      MEMORY_RECALL_ANSWER: "",
    },
  });
  return token;
}

// Killed first. After Esc, a closed input would look like a failed call, and Python would count BM25's notes as seen.
async function close($, token) {
  await $.process.signal({ token, signal: "SIGKILL" }).catch(() => {});
  await $.process.close({ token }).catch(() => {});
}

// Sends an event, and answers each request until the output comes: as a line, or as what is left when Python exits.
async function converse($, token, fields) {
  const send = (message) => $.process.send({ token, text: `${JSON.stringify(message)}\n` });
  const { transcriptPath, promptId } = await $.session.info();
  const session = { session_id: await $.session.id(), cwd: await $.session.cwd(), transcript_path: transcriptPath };
  await send({ ...session, prompt_id: promptId, ...fields });
  let text = "";
  for (;;) {
    const piece = await $.process.read({ token });
    if (piece.exit) return { output: JSON.parse(text || "{}"), hasExited: true };
    if (piece.stream === "stdout") text += piece.text;
    if (!text.endsWith("\n")) continue;
    const { output, request, question, options } = JSON.parse(text);
    if (output) return { output, hasExited: false };
    text = "";
    const reply = question ? $.ui.ask(question, { options, header: "Notes" }) : $.model.complete(request);
    await send(await reply.catch((error) => ({ reason: String(error) })));
  }
}

async function runOnce($, options, handler) {
  const token = await start($, options, handler);
  const { output } = await converse($, token, {}).finally(() => close($, token));
  if (output.systemMessage) $.ui.log(output.systemMessage);
}

async function startBackgroundWork($, options) {
  const isDue = await isOn($, "curation.auto_capture", "curation.auto_enrich");
  if (isDue) await runOnce($, options, "memory.curate.background");
}

// Runs the whole prompt hook here, where it has a model. The command hook then only prints its output.
async function answerPrompt($, options, prompt) {
  const session = await $.session.id();
  const previous = idle.pop();
  // A process has the environment of the session in which it started.
  if (previous && previous.session !== session) close($, previous.token);
  const token = previous?.session === session ? previous.token : await start($, options, "memory.recall.resident");
  const timer = $.clock.after(PROMPT_TIMEOUT_MS, () => close($, token));
  $.ui.status("the judge is choosing notes…");
  try {
    const event = { hook_event_name: "UserPromptSubmit", prompt };
    const { output, hasExited } = await converse($, token, event);
    if (hasExited && !output.systemMessage) throw new Error("Python was killed, or did not start");
    await $.env.set("MEMORY_RECALL_ANSWER", `${session} ${JSON.stringify(output)}`);
    if (!hasExited) idle.push({ session, token });
  } catch {
    // The command hook finds no output to print, so it searches by itself.
    await close($, token);
  } finally {
    timer.cancel();
    $.ui.status(undefined);
  }
}

export function register(on, options) {
  // Only the prompt's handler is awaited, so nothing else delays the user.
  on("session.start", async ($, event, next) => {
    await $.env.set("MEMORY_RECALL_MODULE", event.isInteractive ? "interactive" : "headless");
    if (event.isInteractive) {
      runOnce($, options, "memory.recall.consent")
        .then(() => startBackgroundWork($, options))
        .catch(() => {});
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
    await answerPrompt($, options, event.text).catch(() => {});
    return next(event).finally(() => $.env.set("MEMORY_RECALL_ANSWER", undefined));
  });
}
