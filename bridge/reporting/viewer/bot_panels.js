// The panel of each bot: its keys, perception, decision and log in the current frame.

const MAX_LOG_LINES = 300; // of each kind, so that prints do not push the errors out
const KEY_LEFT = 1;
const KEY_RIGHT = 2;
const KEY_JUMP = 4;

/** Returns the last `maxCount` trace events of a kind and side up to `offset`, oldest first. */
function getLatestEvents(traceEvents, kind, side, offset, maxCount) {
  const events = traceEvents[`${kind}${side}`] ?? [];
  const endIndex = findPartitionPoint(events, (event) => event.offset <= offset);
  return events.slice(Math.max(0, endIndex - maxCount), endIndex).map((event) => ({ ...event, kind }));
}

function renderKeys(panel, keyMask, side) {
  // The keys are shown in the bot's own coordinates, where `right` is toward the net.
  const keyBits = side === LEFT ? [KEY_LEFT, KEY_RIGHT, KEY_JUMP] : [KEY_RIGHT, KEY_LEFT, KEY_JUMP];
  for (const [index, keyElement] of panel.querySelectorAll("kbd").entries()) {
    const isPressed = keyMask !== replay.missingValue && (keyMask & keyBits[index]) !== 0;
    keyElement.classList.toggle("pressed", isPressed);
  }
}

function describePerception(columns, offset, side) {
  const getValue = (name) => columns[`${name}${side}`][offset];
  if (getValue("wasCalled") === replay.missingValue) return "";
  if (!getValue("wasCalled")) return "The handicap skipped this frame.";
  const error = Math.round(Math.hypot(getValue("perceptionErrorX"), getValue("perceptionErrorY")));
  const description = error ? `It saw the ball with a position error of ${error}.` : "It saw the true ball.";
  const targetX = getValue("targetX");
  if (targetX === replay.missingValue) return description;
  return `${description} moveto(${side === LEFT ? targetX : replay.width - targetX})`;
}

/**
 * Shows a generated agent's state, and a bar for the value of each action.
 * The text of `stateEvent` has three tab-separated fields: a label, the action names and the action values, both
 * separated by "|". The text of `actionEvent` is the number of the selected action, from 1.
 */
function renderDecision(panel, stateEvent, actionEvent) {
  findElement(".decision", panel).hidden = !stateEvent;
  if (!stateEvent) return;
  const list = findElement(".action-values", panel);
  const decisionKey = `${actionEvent.text} ${stateEvent.text}`;
  if (list.dataset.decisionKey === decisionKey) return; // keeps the user's scroll position
  list.dataset.decisionKey = decisionKey;

  const [label, namesField, valuesField] = stateEvent.text.split("\t");
  const values = valuesField.split("|").map(Number);
  const minValue = Math.min(...values);
  const valueRange = Math.max(...values) - minValue || 1;
  const selectedIndex = Number(actionEvent.text) - 1;
  const rows = namesField.split("|").map((name, index) => {
    const row = createElement("li", name, { className: index === selectedIndex ? "selected" : "" });
    row.style.setProperty("--bar-width", `${(100 * (values[index] - minValue)) / valueRange}%`);
    row.append(createElement("span", values[index]));
    return row;
  });
  findElement(".state", panel).textContent = label;
  list.replaceChildren(...rows);
  list.scrollTop = rows[selectedIndex].offsetTop - list.clientHeight / 2;
}

/** Lists the rally's prints and errors up to `offset`, and scrolls to the latest. */
function renderLog(panel, rally, traceEvents, offset, side) {
  const log = findElement(".log", panel);
  const events = ["print", "error"]
    .flatMap((kind) => getLatestEvents(traceEvents, kind, side, offset, MAX_LOG_LINES))
    .sort((first, second) => first.offset - second.offset);
  const lastOffset = events.at(-1)?.offset;
  const logKey = `${rally.firstFrame} ${lastOffset} ${lastOffset === offset}`;
  if (log.dataset.logKey === logKey) return; // keeps the user's scroll position
  log.dataset.logKey = logKey;
  const lines = events.map((event) => {
    const line = createElement("li", `${rally.firstFrame + event.offset}: ${event.text}`, { className: event.kind });
    line.classList.toggle("current", event.offset === offset);
    return line;
  });
  log.replaceChildren(...lines);
  log.scrollTop = log.scrollHeight;
}

function renderBotPanel(rally, { columns, traceEvents }, offset, side) {
  const panel = findElement(`#bot${side}`);
  findElement("h2", panel).textContent = getBotName(rally, side);
  renderKeys(panel, columns[`keys${side}`][offset], side);
  findElement(".touches", panel).textContent = `touches: ${columns[`touches${side}`][offset]}`;
  findElement(".perception", panel).textContent = describePerception(columns, offset, side);
  const [stateEvent] = getLatestEvents(traceEvents, "state", side, offset, 1);
  const [actionEvent] = getLatestEvents(traceEvents, "action", side, offset, 1);
  renderDecision(panel, stateEvent, actionEvent);
  renderLog(panel, rally, traceEvents, offset, side);
}
