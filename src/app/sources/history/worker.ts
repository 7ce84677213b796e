import { expose, proxy, transfer } from 'comlink';
import { getTransferList } from '../../../series/columns';
import { type ArchiveAddress, createArchive } from './create-archive';
import { PrefetchingArchive } from './prefetching-archive';
import type { ChunkReader } from './range-loader';
import { SampleReader } from './sample-reader';

export type OpenReader = typeof openReader;

function openReader(address: ArchiveAddress): ChunkReader {
  const archive = new PrefetchingArchive(createArchive(address));
  const reader = new SampleReader(archive);
  return proxy<ChunkReader>({
    async readChunk(query, nextQuery) {
      // Mapache's query service serves the whole team, so it gets no request that may be unnecessary.
      archive.nextQuery = address.kind === 'relay' ? nextQuery : undefined;
      const chunk = await reader.readChunk(query);
      return transfer(chunk, getTransferList(chunk.packets.map(({ columns }) => columns)));
    },
    flush: () => reader.flush(),
  });
}

expose(openReader);
