/** Opens the device or socket of each kind of input. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, isIPv6 } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { getErrorMessage } from '../../../util/errors';
import { MIB } from '../../limits';
import { StartupError } from '../../listen';
import { formatInputAddress, type InputAddress, SLCAN_BIT_RATES } from './input-address';

const CONNECT_TIMEOUT_MS = 3_000;
const KEEP_ALIVE_DELAY_MS = 1_000;
const SERIAL_CHECK_INTERVAL_MS = 500;
/** The kernel may grant less. */
const UDP_BUFFER_BYTES = 8 * MIB;

type SerialAddress = Extract<InputAddress, { kind: 'serial' }>;
type SocketAddress = Extract<InputAddress, { kind: 'udp' | 'tcp' }>;

/** Reading `stream` throws or ends when the connection is lost. */
export interface StreamConnection {
  stream: Readable;
  close(): void;
}

async function openSerialPort({ path, baudRate, canBitRate }: SerialAddress): Promise<StreamConnection> {
  const { SerialPort } = await import('serialport');
  const port = new SerialPort({ path, baudRate, autoOpen: false });
  await promisify(port.open.bind(port))();
  const binding = port.port!;
  const handleLoss = () => port.destroy(new Error('the device was disconnected'));
  port.on('error', handleLoss).on('close', handleLoss);
  // After a hang-up, the library may read zero bytes forever without reporting it. `drain` then fails.
  const checkTimer = setInterval(() => port.drain((error) => error && handleLoss()), SERIAL_CHECK_INTERVAL_MS);
  // The adapter accepts a bit rate only while its channel is closed.
  if (canBitRate) port.write(`C\rS${SLCAN_BIT_RATES.indexOf(canBitRate)}\rO\r`);
  return {
    stream: port,
    close() {
      clearInterval(checkTimer);
      port.destroy();
      // Destroying the stream leaves the device open. Closing fails if it is already closed or gone.
      binding.close().catch((error: unknown) => error);
    },
  };
}

async function connectTcp({ host, port }: SocketAddress, signal: AbortSignal): Promise<StreamConnection> {
  const socket = connect({ host, port, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_DELAY_MS });
  const close = () => socket.destroy();
  socket.setTimeout(CONNECT_TIMEOUT_MS, () =>
    socket.destroy(new Error(`no response in ${CONNECT_TIMEOUT_MS / 1000} s`)),
  );
  await once(socket, 'connect', { signal }).catch((error: unknown) => {
    close();
    throw error instanceof AggregateError ? error.errors[0] : error;
  });
  return { stream: socket.setTimeout(0), close };
}

export async function openStream(address: InputAddress, signal: AbortSignal): Promise<StreamConnection> {
  if (address.kind === 'stdin') return { stream: process.stdin, close: () => process.stdin.destroy() };
  return address.kind === 'serial' ? openSerialPort(address) : connectTcp(address, signal);
}

/** Listens until `signal` aborts. Throws a {@link StartupError} if the address cannot be bound. */
export async function listenForDatagrams(
  address: SocketAddress,
  signal: AbortSignal,
  listener: { onDatagram(bytes: Buffer): void; onError(error: Error): void },
): Promise<void> {
  const socket = createSocket({ type: isIPv6(address.host) ? 'udp6' : 'udp4', signal });
  try {
    await once(socket.bind(address.port, address.host), 'listening');
  } catch (error) {
    throw new StartupError(`cannot listen on ${formatInputAddress(address)}: ${getErrorMessage(error)}. Check --input`);
  }
  socket.on('message', listener.onDatagram).on('error', listener.onError);
  socket.setRecvBufferSize(process.platform === 'linux' ? UDP_BUFFER_BYTES : MIB);
}
