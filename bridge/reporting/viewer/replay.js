// The replay data from page.py, and the helpers that all scripts share. The scripts are concatenated into one module.
// A side is a court. A frame counts through the whole replay; an offset counts from the first frame of a rally.
// EncodedRally in encoding.py documents the fields of a rally.

const LEFT = 0;
const RIGHT = 1;
const SIDES = [LEFT, RIGHT];
const FRAMES_PER_SECOND = 75;

function findElement(selector, parent = document) {
  return parent.querySelector(selector);
}

/** Creates an element. The text is never parsed as HTML, because it can come from an untrusted bot. */
function createElement(tagName, text = "", properties = {}) {
  return Object.assign(document.createElement(tagName), { textContent: text }, properties);
}

function clamp(value, min, max) {
  return Math.max(min, Math.min(value, max));
}

/** Returns the length of the prefix of `items` that satisfies `predicate`, which must be false for all later items. */
function findPartitionPoint(items, predicate) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const replay = JSON.parse(findElement("#replay").textContent);

function findRally(frame) {
  return replay.rallies[findPartitionPoint(replay.rallies, (rally) => rally.firstFrame <= frame) - 1];
}

function hasPoint(rally) {
  return rally.winner !== null;
}

function getLosingSide(rally) {
  return 1 - rally.winner;
}

/** Returns the index in `replay.names` of the bot that plays on `side`. */
function getBotIndex(rally, side) {
  return side === rally.firstBotSide ? 0 : 1;
}

function getBotName(rally, side) {
  return replay.names[getBotIndex(rally, side)];
}
