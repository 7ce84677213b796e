import {
  MapacheHistoryClient,
  type MapacheHistoryClientOptions,
} from '../../../client/servers/mapache/mapache-history-client';
import { type HistoryClientOptions, RelayHistoryClient } from '../../../client/servers/relay/history-client';
import type { Archive } from './archive';
import { createMapacheArchive } from './mapache-archive';
import { createRelayArchive } from './relay-archive';

/** Where an archive is. It is plain data, so that a worker can receive it. */
export type ArchiveAddress =
  | ({ kind: 'relay' } & Omit<HistoryClientOptions, 'fetch'>)
  | ({ kind: 'mapache'; delaysUs: ReadonlyMap<string, number> } & Omit<MapacheHistoryClientOptions, 'fetch'>);

export function createArchive(address: ArchiveAddress): Archive {
  return address.kind === 'relay'
    ? createRelayArchive(new RelayHistoryClient(address))
    : createMapacheArchive(new MapacheHistoryClient(address), address.delaysUs);
}
