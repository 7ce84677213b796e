import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { getErrorMessage } from '../util/errors';
import { UserError } from './user-error';

const LOOPBACK_ADDRESSES = new BlockList();
LOOPBACK_ADDRESSES.addSubnet('127.0.0.0', 8);
LOOPBACK_ADDRESSES.addAddress('::1', 'ipv6');

export interface ListenAddress {
  /** Resolved once, so that the loopback check and the listener use the same address. */
  ip: string;
  isLoopback: boolean;
  /** The hosts at which clients can reach the server, formatted for a URL. Never empty. */
  urlHosts: string[];
}

export function formatUrlHost(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

export async function resolveListenAddress(host: string, flag = '--host'): Promise<ListenAddress> {
  const { address: ip } = await lookup(host).catch((error: unknown) => {
    throw new UserError(`cannot find the address ${host}. Check ${flag} (${getErrorMessage(error)})`);
  });
  const isLoopback = LOOPBACK_ADDRESSES.check(ip, isIPv6(ip) ? 'ipv6' : 'ipv4');
  if (ip !== '0.0.0.0' && ip !== '::') return { ip, isLoopback, urlHosts: [formatUrlHost(host)] };
  const externalAddresses = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal);
  return { ip, isLoopback, urlHosts: [...externalAddresses.map(({ address }) => address), '127.0.0.1'] };
}
