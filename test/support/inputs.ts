/** Simulated devices for `serve --input`. */
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Message 0x123: `Engine.Temp` in half degrees, and `Engine.Mode`, where 1 is `Run`. */
export const TEST_DBC = `BO_ 291 Engine: 2 ECU
 SG_ Temp : 0|8@1+ (0.5,0) [0|0] "°C" ECU
 SG_ Mode : 8|8@1+ (1,0) [0|0] "" ECU
VAL_ 291 Mode 1 "Run";
`;

function createDirectory(onFinished) {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-input-'));
  onFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** `onFinished` registers a function to run at the end of the test. */
export function writeTestDbc(onFinished) {
  const path = join(createDirectory(onFinished), 'car.dbc');
  writeFileSync(path, TEST_DBC);
  return path;
}

/** A serial device at `path`, which exists as a pseudo-terminal while it is plugged in. It needs socat. */
export function createSerialDevice(onFinished) {
  const path = join(createDirectory(onFinished), 'tty');
  const plugIn = async () => {
    const child = spawn('socat', [`PTY,link=${path},rawer`, 'STDIO']);
    await once(child, 'spawn');
    const closed = once(child, 'close');
    const unplug = () => {
      child.kill();
      return closed;
    };
    onFinished(unplug);
    const connection = { received: '', write: (bytes) => child.stdin.write(bytes), unplug };
    child.stdout.on('data', (bytes) => {
      connection.received += bytes;
    });
    return connection;
  };
  return { path, plugIn };
}

export async function sendDatagram(port, text) {
  const socket = createSocket('udp4');
  await new Promise((resolve, reject) =>
    socket.send(text, port, '127.0.0.1', (error) => (error ? reject(error) : resolve())),
  );
  socket.close();
}
