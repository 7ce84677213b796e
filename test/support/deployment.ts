/** Runs Mosquitto and nginx from the configuration files in deploy/, with only addresses and paths changed. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { findFreePort } from './pitwall';

const BROKER_LOGIN = { username: 'pitwall', password: 'paddock' };

// Debian installs both in /usr/sbin, which only root's PATH includes.
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-deploy-'));
  // When started as root, both daemons read their files as an unprivileged user.
  chmodSync(directory, 0o755);
  return directory;
}

function writeConfiguration(directory, name, replacements) {
  let text = readFileSync(new URL(`../../deploy/${name}`, import.meta.url), 'utf8');
  for (const [from, to] of Object.entries(replacements)) {
    if (!text.includes(from)) throw new Error(`deploy/${name} does not contain ${from}`);
    text = text.replace(from, to);
  }
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

async function startDaemon(command, args, port, directory) {
  const child = spawn(command, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child, 'spawn');
  let stderr = '';
  child.stderr.on('data', (text) => {
    stderr += text;
  });
  const exited = once(child, 'close');
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(directory, { recursive: true, force: true });
  };
  while (child.exitCode === null) {
    const socket = connect(port, '127.0.0.1');
    const isListening = await once(socket, 'connect').catch(() => false);
    socket.destroy();
    if (isListening) return { port, stop, readStderr: () => stderr };
    await setTimeout(20);
  }
  await stop();
  throw new Error(`${command} did not start:\n${stderr}`);
}

export async function startMosquitto(fixedPort) {
  const [directory, port] = [createTempDirectory(), fixedPort ?? (await findFreePort())];
  const passwordFile = join(directory, 'passwords');
  execFileSync('mosquitto_passwd', ['-b', '-c', passwordFile, BROKER_LOGIN.username, BROKER_LOGIN.password], { env });
  chmodSync(passwordFile, 0o644);
  const configuration = writeConfiguration(directory, 'mosquitto.conf', {
    'listener 1883': `listener ${port} 127.0.0.1`,
    '/mosquitto/data/passwords': passwordFile,
  });
  const url = `mqtt://${BROKER_LOGIN.username}:${BROKER_LOGIN.password}@127.0.0.1:${port}`;
  return { ...(await startDaemon('mosquitto', ['-c', configuration], port, directory)), url };
}

/**
 * Starts Mosquitto with its default queue, and listeners without a login on loopback and on `socketPath`, whose socket
 * buffers are as small as a network's. It reports its counters every 2 s instead of 11 s.
 */
export async function startDefaultMosquitto() {
  const [directory, port] = [createTempDirectory(), await findFreePort()];
  chmodSync(directory, 0o777);
  const configuration = join(directory, 'mosquitto.conf');
  const socketPath = join(directory, 'mqtt.sock');
  const settings = [`listener 0 ${socketPath}`, `listener ${port} 127.0.0.1`, 'allow_anonymous true', 'sys_interval 1'];
  writeFileSync(configuration, `${settings.join('\n')}\n`);
  return {
    ...(await startDaemon('mosquitto', ['-c', configuration], port, directory)),
    url: `mqtt://127.0.0.1:${port}`,
    socketPath,
  };
}

/** `ulimitArgs` sets the descriptor limit. nginx gets one worker, so that the limit applies to all streams. */
export async function startNginx([firstPort, secondPort], ulimitArgs = '-Sn 1024') {
  const [directory, port] = [createTempDirectory(), await findFreePort()];
  const tempPathDirectives = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (moduleName) => `${moduleName}_temp_path ${directory}/${moduleName};`,
  );
  const configuration = writeConfiguration(directory, 'nginx.conf', {
    'worker_processes auto': 'worker_processes 1',
    '/tmp/nginx.pid': join(directory, 'nginx.pid'),
    '/var/log/nginx/access.log': join(directory, 'access.log'),
    'relay-a:7015': `127.0.0.1:${firstPort}`,
    'relay-b:7015': `127.0.0.1:${secondPort}`,
    'listen 8080;': `listen 127.0.0.1:${port}; ${tempPathDirectives.join(' ')}`,
  });
  const daemon = await startDaemon(
    'sh',
    ['-c', `ulimit ${ulimitArgs} && exec nginx "$@"`, 'sh', '-e', 'stderr', '-c', configuration, '-g', 'daemon off;'],
    port,
    directory,
  );
  return {
    ...daemon,
    url: `http://127.0.0.1:${port}`,
    readAccessLog: () => readFileSync(join(directory, 'access.log'), 'utf8'),
  };
}
