// Catalog and request text reaches the page through textContent and value alone, never as HTML.

const $ = (selector, within = document) => within.querySelector(selector);
const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
const asInReasons = { maximumFractionDigits: 0, roundingMode: "halfEven" };
const percent = (share) => `${(share * 100).toLocaleString("en", asInReasons)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const TOOLS_SAMPLED = 30;
const EXAMPLES_SHOWN = 4;

let latest = 0; // so that a slow answer can't replace a newer one

async function call(path, body) {
  const token = $("#token").value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server can't be reached. Is it still running?");
  });
  $("#unlock").hidden = response.status !== 401;
  if (response.ok) return response.json();
  if (response.status === 401) {
    $("#token").focus();
    throw new Error(token ? "That is not this server's token." : "");
  }
  const failure = await response.json().catch(() => ({}));
  throw new Error(failure.detail ?? `The server answered with status ${response.status}.`);
}

function showError(message) {
  $("#error").textContent = message;
  $("#error").hidden = !message;
}

// The request

function addTurn(role, text = "") {
  const turn = fromTemplate("#turn");
  const box = $("textarea", turn);
  $("select", turn).value = role;
  box.value = text;
  box.placeholder = $("#turns").children.length ? "" : "What would a user ask?";
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    route();
  };
  $(".remove", turn).onclick = () => turn.remove();
  $("#turns").append(turn);
  box.focus();
}

function pastedMessages(text) {
  try {
    const parsed = JSON.parse(text);
    const messages = parsed.messages ?? parsed;
    return messages.some((message) => message.role) ? messages : null;
  } catch {
    return null;
  }
}

function typedMessages() {
  return [...$("#turns").children].flatMap((turn) => {
    const content = $("textarea", turn).value;
    if (!content.trim()) return [];
    return pastedMessages(content) ?? [{ role: $("select", turn).value, content }];
  });
}

async function route() {
  const request = typedMessages();
  if (!request.length) return $("textarea").focus();
  const mine = ++latest;
  const start = performance.now();
  $("#answer").ariaBusy = "true";
  const answer = await call("v1/explain", { request }).catch((error) => ({ error }));
  if (mine !== latest) return;
  showError(answer.error?.message);
  $("#answer").ariaBusy = "false";
  $("#answer").hidden = Boolean(answer.error);
  $("#welcome").hidden = true;
  if (!answer.error) showAnswer(answer, performance.now() - start);
}

// The answer

function showAnswer({ decision, candidates }, milliseconds) {
  const { status, tool, shortlist, stage, reason, llm } = decision;
  const listed = new Set(shortlist.map((each) => each.tool));
  const tokens = llm?.input_tokens && counted(llm.input_tokens + llm.output_tokens, "token");
  const headlines = { unsure: `${counted(listed.size, "tool")} shortlisted`, none: "No tool fits" };
  $("#answer").dataset.status = $("#status").textContent = status;
  $("#headline").textContent = tool ?? headlines[status];
  $("#cost").textContent = [stage, tokens, `${Math.round(milliseconds)} ms`]
    .filter(Boolean)
    .join(" · ");
  $("#reason").textContent = reason;
  $("#json").textContent = JSON.stringify(decision, null, 2);
  $("#candidates").replaceChildren(
    ...group("Shortlist", candidates.filter((each) => listed.has(each.tool)), "listed"),
    ...group("Left out", candidates.filter((each) => !listed.has(each.tool)), "left-out"),
  );
}

function group(title, candidates, kind) {
  if (!candidates.length) return [];
  const heading = Object.assign(element("li", title), { className: "group" });
  return [heading, ...candidates.map((each) => candidateRow(each, kind))];
}

function candidateRow({ tool, description, destructive, probability, threshold, matches }, kind) {
  const row = fromTemplate("#candidate");
  row.classList.add(kind);
  row.classList.toggle("reaches", probability >= threshold);
  row.style.setProperty("--probability", `${probability * 100}%`);
  row.style.setProperty("--threshold", `${threshold * 100}%`);
  $(".name", row).textContent = tool;
  $(".destructive", row).hidden = !destructive;
  $(".description", row).textContent = $(".description", row).title = description;
  $(".probability", row).textContent = percent(probability);
  $(".threshold", row).textContent = `needs ${percent(threshold)}`;
  $(".matches", row).append(...matches.map(matchChip));
  return row;
}

function matchChip({ request_word: asked, tool_word: found, similarity }) {
  const chip = element("li", asked);
  if (asked.toLowerCase() !== found.toLowerCase()) chip.append(element("span", ` ≈ ${found}`));
  chip.title = `Similarity ${similarity.toFixed(2)}`;
  return chip;
}

// The catalog

async function showCatalog() {
  const { total, tools } = await call(`v1/tools?limit=${TOOLS_SAMPLED}`);
  const examples = tools.flatMap((tool) => tool.examples.slice(0, 1));
  const stride = Math.ceil(examples.length / EXAMPLES_SHOWN);
  showError("");
  $("#count").textContent = counted(total, "tool");
  $("#count").hidden = false;
  $("#examples").hidden = !examples.length;
  $("#examples div").replaceChildren(...examples.filter((_, n) => n % stride === 0).map(example));
}

function example(text) {
  const button = element("button", text);
  button.onclick = () => {
    $("#turns").replaceChildren();
    addTurn("user", text);
    route();
  };
  return button;
}

function start() {
  showCatalog().catch((error) => showError(error.message));
}

function onSubmit(form, action) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

onSubmit("#ask", route);
onSubmit("#unlock", start);
$("#add").onclick = () => {
  addTurn($("#turns > :last-child select").value === "user" ? "assistant" : "user");
};
addTurn("user");
start();
