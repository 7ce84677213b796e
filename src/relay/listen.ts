import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** A startup failure that the operator can fix. Its message is for display. */
export class StartupError extends Error {}

export interface ListenEndpoint {
  host: string;
  port: number;
  /** Whether to use any free port if `port` is in use. */
  fallBackToAnyPort: boolean;
}

/**
 * Starts `server` and returns its port. `portFlag` is the command-line option that the port conflict error suggests.
 */
export async function listen(
  server: Server,
  { host, port, fallBackToAnyPort }: ListenEndpoint,
  portFlag: string,
): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' && fallBackToAnyPort)
      return listen(server, { host, port: 0, fallBackToAnyPort: false }, portFlag);
    if (code === 'EADDRINUSE') {
      throw new StartupError(
        `port ${port} on ${host} is already in use. Stop the program that uses it, or choose another port with ${portFlag}`,
      );
    }
    if (code === 'EADDRNOTAVAIL') throw new StartupError(`${host} is not an address of this machine. Check --host`);
    throw new StartupError(`cannot listen on port ${port} of ${host}: ${message}`);
  }
}
