// Decodes the rallies that encoding.py wrote.

const MAX_CACHED_RALLIES = 8;
const decodedRallies = new Map(); // from a rally to the promise of its data, oldest first

async function decompressBase64(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Returns each column by name, as an array that is indexed by offset. */
async function decodeColumns(rally) {
  const bytes = await decompressBase64(rally.columns);
  const lowBytes = bytes.subarray(0, bytes.length / 2);
  const highBytes = bytes.subarray(bytes.length / 2);
  const columns = {};
  for (const [columnIndex, name] of rally.columnNames.entries()) {
    const values = new Int16Array(rally.frameCount); // wraps on overflow, like the encoder
    for (let offset = 0; offset < rally.frameCount; offset++) {
      const index = columnIndex * rally.frameCount + offset;
      const delta = lowBytes[index] + 256 * highBytes[index] - replay.deltaBias;
      values[offset] = (offset > 0 ? values[offset - 1] : 0) + delta;
    }
    columns[name] = values;
  }
  return columns;
}

/** Returns an array of { offset, text } for each kind and side, under a name such as "print0". */
async function decodeTraceEvents(rally) {
  const { texts, series } = JSON.parse(new TextDecoder().decode(await decompressBase64(rally.traceEvents)));
  const traceEvents = {};
  for (const [name, { frameDeltas, textIndices }] of Object.entries(series)) {
    let offset = 0;
    traceEvents[name] = frameDeltas.map((delta, index) => {
      offset += delta;
      return { offset, text: texts[textIndices[index]] };
    });
  }
  return traceEvents;
}

async function decodeRally(rally) {
  return { columns: await decodeColumns(rally), traceEvents: await decodeTraceEvents(rally) };
}

/** Returns a promise of the result of decodeRally, which is cached. */
function loadRallyData(rally) {
  if (!decodedRallies.has(rally)) {
    if (decodedRallies.size === MAX_CACHED_RALLIES) decodedRallies.delete(decodedRallies.keys().next().value);
    decodedRallies.set(rally, decodeRally(rally));
  }
  return decodedRallies.get(rally);
}
