// Playback, seeking and the event handlers. A direction is BACKWARD or FORWARD.

const BACKWARD = -1;
const FORWARD = 1;
const MAX_TICK_SECONDS = 0.1; // limits the jump after the tab was in the background

const ADDRESS_INTERVAL_MS = 400; // browsers limit the rate of history changes

const scrubber = findElement("#scrubber");
const speedSelect = findElement("#speed");
const playButton = findElement("#play");
const frameLink = findElement("#frame-link");

const lastRally = replay.rallies.at(-1);
const lastFrame = lastRally.firstFrame + lastRally.frameCount - 1;
// Stepping by touch also stops at the start and at the point of each rally.
const touchFrames = replay.rallies.flatMap((rally) =>
  [0, ...rally.touchOffsets, rally.endOffset].map((offset) => rally.firstFrame + offset),
);

let position = 0; // the current frame, with a fractional part during playback
let isPlaying = false;
let previousTickTime = null;
let stopFrame = Infinity; // playback pauses there
let addressTimer = null;
let previousAddressTime = -Infinity;
let isPointerInput = false; // whether the last input was not from the keyboard

/** Writes the current frame to the address bar, at once or else as soon as the rate limit allows. */
function updateAddress() {
  clearTimeout(addressTimer);
  const delay = previousAddressTime + ADDRESS_INTERVAL_MS - performance.now();
  if (delay > 0) {
    addressTimer = setTimeout(updateAddress, delay);
  } else if (location.hash !== frameLink.hash) {
    previousAddressTime = performance.now();
    history.replaceState(null, "", frameLink.hash);
  }
}

async function seekTo(newPosition) {
  position = clamp(newPosition, 0, lastFrame);
  const frame = Math.floor(position);
  const rally = findRally(frame);
  const offset = Math.min(frame - rally.firstFrame, rally.frameCount - 1);
  const rallyData = await loadRallyData(rally);
  if (frame !== Math.floor(position)) return; // a later call changed the position during decoding
  drawCourt(rally, rallyData.columns, offset);
  for (const side of SIDES) renderBotPanel(rally, rallyData, offset, side);
  scrubber.max = rally.frameCount - 1;
  scrubber.value = offset;
  frameLink.href = `#frame=${frame}`;
  frameLink.textContent = `frame ${frame}`;
  highlightRally(rally);
  updateAddress();
}

function setPlaying(shouldPlay) {
  isPlaying = shouldPlay;
  stopFrame = Infinity;
  previousTickTime = null;
  playButton.textContent = isPlaying ? "Pause" : "Play";
}

async function togglePlayback() {
  await seekTo(position >= lastFrame ? 0 : position);
  setPlaying(!isPlaying);
}

/** Pauses, and seeks to `frame` unless it is undefined. */
function pauseAt(frame) {
  setPlaying(false);
  if (frame !== undefined) seekTo(frame);
}

function advancePlayback(time) {
  requestAnimationFrame(advancePlayback);
  if (!isPlaying) return;
  const elapsedSeconds = Math.min((time - (previousTickTime ?? time)) / 1000, MAX_TICK_SECONDS);
  previousTickTime = time;
  let nextPosition = position + elapsedSeconds * FRAMES_PER_SECOND * Number(speedSelect.value);
  if (nextPosition >= stopFrame) {
    pauseAt(stopFrame);
    return;
  }
  if (rallyFilter.value !== "" && findRally(nextPosition) !== findRally(position)) {
    const nextRally = getFilteredRallies().find((rally) => rally.firstFrame > position);
    if (!nextRally) {
      setPlaying(false);
      return;
    }
    nextPosition = getLeadInFrame(nextRally);
  }
  if (nextPosition >= lastFrame) setPlaying(false);
  seekTo(nextPosition);
}

/** Returns the nearest of the ascending `frames` in `direction` from the current frame, or undefined. */
function findAdjacentFrame(frames, direction) {
  if (direction === FORWARD) return frames.find((frame) => frame > position);
  return frames.findLast((frame) => frame < Math.floor(position));
}

function stepFrame(direction) {
  pauseAt(Math.floor(position) + direction);
}

function stepTouch(direction) {
  pauseAt(findAdjacentFrame(touchFrames, direction));
}

function stepRally(direction) {
  const currentRally = findRally(position);
  const otherRallies = getFilteredRallies().filter((rally) => rally !== currentRally);
  seekTo(findAdjacentFrame(otherRallies.map(getLeadInFrame), direction) ?? position);
  if (stopFrame < Infinity) stopAtPoint();
}

function stopAtPoint() {
  const rally = findRally(position);
  stopFrame = rally.firstFrame + rally.endOffset;
}

function stepSpeed(direction) {
  speedSelect.selectedIndex = clamp(speedSelect.selectedIndex + direction, 0, speedSelect.length - 1);
}

function seekToHash(hash) {
  clearTimeout(addressTimer); // or it would write the previous frame
  pauseAt(Number(hash.match(/frame=(\d+)/)?.[1] ?? 0));
}

/** Follows a link in the sidebar. A rally plays until its point, and any other link stays paused. */
function handleSidebarClick(event) {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault(); // a second click on the same link would not fire hashchange
  seekToHash(link.hash);
  if (link.matches(".rally")) {
    setPlaying(true);
    stopAtPoint();
  }
  canvas.scrollIntoView({ block: "nearest" });
}

function handleKeyDown(event) {
  isPointerInput = false;
  if (event.ctrlKey || event.altKey || event.metaKey || event.target.matches("select")) return;
  const stepFrameOrTouch = event.shiftKey ? stepTouch : stepFrame;
  const rally = findRally(position);
  const handlers = {
    " ": togglePlayback,
    ArrowLeft: () => stepFrameOrTouch(BACKWARD),
    ArrowRight: () => stepFrameOrTouch(FORWARD),
    ArrowUp: () => stepRally(BACKWARD),
    ArrowDown: () => stepRally(FORWARD),
    Home: () => pauseAt(rally.firstFrame),
    End: () => pauseAt(rally.firstFrame + rally.endOffset),
    "-": () => stepSpeed(BACKWARD),
    "+": () => stepSpeed(FORWARD),
  };
  if (!Object.hasOwn(handlers, event.key)) return;
  event.preventDefault();
  handlers[event.key]();
}

playButton.onclick = togglePlayback;
findElement("#previous-frame").onclick = () => stepFrame(BACKWARD);
findElement("#next-frame").onclick = () => stepFrame(FORWARD);
findElement("#previous-touch").onclick = () => stepTouch(BACKWARD);
findElement("#next-touch").onclick = () => stepTouch(FORWARD);
findElement("#previous-rally").onclick = () => stepRally(BACKWARD);
findElement("#next-rally").onclick = () => stepRally(FORWARD);
scrubber.oninput = () => pauseAt(findRally(position).firstFrame + Number(scrubber.value));
// A select that keeps the focus receives the arrow keys, which only a user of the keyboard expects.
speedSelect.onchange = () => isPointerInput && speedSelect.blur();
rallyFilter.onchange = () => {
  renderRallyListAndMap();
  seekTo(position);
  if (isPointerInput) rallyFilter.blur();
};
findElement("aside").onclick = handleSidebarClick;
addEventListener("pointerdown", () => (isPointerInput = true));
addEventListener("hashchange", (event) => seekToHash(new URL(event.newURL).hash));
addEventListener("resize", () => seekTo(position));
addEventListener("keydown", handleKeyDown);

renderRallyListAndMap();
seekToHash(location.hash);
requestAnimationFrame(advancePlayback);
