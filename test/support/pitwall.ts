import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI_PATH = fileURLToPath(new URL('../../dist/cli/pitwall.js', import.meta.url));
const RELAY_VARIABLE_PATTERN =
  /^(PORT|MQTT_\w+|CACHE_WINDOW_SEC|MAX_CONNECTIONS|WRITE_TIMEOUT_SEC|PITWALL_TOKEN|PITWALL_WEBHOOK\w*)$/;

/** Each running child, with its state directory. */
const runningChildren = new Map();
const removeDirectory = (directory) => rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
process.on('exit', () => {
  for (const [child, stateHome] of runningChildren) {
    child.kill('SIGKILL');
    removeDirectory(stateHome);
  }
});

/**
 * Spawns the built command. `stdout` and `stderr` accumulate its output, `exited` resolves to `{ code, signal }`, and
 * `stop` sends a signal and waits for the exit. The default state directory, which holds the disk history, is a new one
 * that is deleted at the exit: pass `--data-dir` to keep history across a restart.
 */
export function spawnPitwall(args, { env = {}, command = CLI_PATH } = {}) {
  const inheritedVariables = Object.entries(process.env).filter(([name]) => !RELAY_VARIABLE_PATTERN.test(name));
  const stateHome = mkdtempSync(join(tmpdir(), 'pitwall-state-'));
  const child = spawn(process.execPath, [command, ...args], {
    env: { ...Object.fromEntries(inheritedVariables), XDG_STATE_HOME: stateHome, ...env },
  });
  runningChildren.set(child, stateHome);
  const exited = once(child, 'close').then(([code, signal]) => {
    runningChildren.delete(child);
    removeDirectory(stateHome);
    return { code, signal };
  });
  const cliProcess = {
    child,
    exited,
    stdout: '',
    stderr: '',
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      cliProcess[name] += text;
    });
  }
  return cliProcess;
}

/** Runs the built command to completion, and returns `{ code, stdout, stderr }`. */
export async function runPitwall(args, options) {
  const cliProcess = spawnPitwall(args, options);
  const { code } = await cliProcess.exited;
  return { code, stdout: cliProcess.stdout, stderr: cliProcess.stderr };
}

/**
 * Starts `serve`, `demo` or `play` on free ports, unless `args` specify others, and waits until it is ready. Adds
 * `address` (the printed URL), `port`, `url` (its loopback origin) and `mqttUrl` (of the embedded broker).
 */
export async function startPitwall([command, ...args], options = {}) {
  const portArgs = options.defaultPorts ? [] : ['--port', '0', '--mqtt-port', '0'];
  const cliProcess = spawnPitwall([command, ...portArgs, ...args], options);
  const address = await new Promise((resolve, reject) => {
    cliProcess.child.stderr.on('data', function checkForAddress() {
      const match = /^Pitwall is at (\S+)\n/m.exec(cliProcess.stderr);
      if (!match) return;
      cliProcess.child.stderr.off('data', checkForAddress);
      resolve(match[1]);
    });
    cliProcess.exited.then(({ code }) =>
      reject(new Error(`pitwall ${command} exited with ${code}:\n${cliProcess.stderr}`)),
    );
  });
  const port = Number(new URL(address).port);
  const mqttPort = /^Publish to \S+:(\d+)$/m.exec(cliProcess.stderr)?.[1];
  const mqttUrl = mqttPort && `mqtt://127.0.0.1:${mqttPort}`;
  return Object.assign(cliProcess, { address, port, url: `http://127.0.0.1:${port}`, mqttUrl });
}

/** Returns a currently free port, for a server that must restart on the same port. */
export async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
