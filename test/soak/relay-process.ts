import { createInterface } from 'node:readline';
import { startPitwall } from '../support/pitwall';

/** Starts the built relay with `relay-preload.js`, to which `query` sends a line. With `startMs`, its clock is stepped. */
export async function startSoakRelay(args, startMs = '') {
  const preload = new URL('relay-preload.js', import.meta.url);
  const env = { NODE_OPTIONS: `--expose-gc --import=${preload}`, SOAK_START_MS: startMs };
  const relay = await startPitwall(['serve', ...args], { env });
  const replies = createInterface(relay.child.stdout)[Symbol.asyncIterator]();
  const getLog = () => relay.stderr.slice(-2_000);
  const query = async (line) => {
    relay.child.stdin.write(`${line}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`the relay has stopped:\n${getLog()}`);
    return JSON.parse(value);
  };
  return Object.assign(relay, { query, getLog });
}
