/** The entry of the thread that encodes one export, which would otherwise delay live streams. */
import { parentPort, workerData } from 'node:worker_threads';
import { type ExportSignal, writeLongCsv } from '../../../logs/formats/csv-export/write';
import { ParquetSampleWriter } from '../../../logs/formats/parquet/write';
import type { ExportFormat } from '../../../protocol/history';

/** Each request is answered with the next chunk of the latest input's output, or with undefined if none remains. */
export type ExportWorkerRequest =
  { type: 'write'; signals: ExportSignal[] } | { type: 'finish'; metadata: object } | { type: 'next' };

type ChunkGenerator = Generator<Uint8Array<ArrayBuffer>>;

interface FileEncoder {
  write(signals: readonly ExportSignal[]): ChunkGenerator;
  finish(metadata: object): ChunkGenerator;
}

/** A larger chunk saves messages between the threads. */
const CSV_CHUNK_CHARACTERS = 1024 * 1024;

function createCsvEncoder(): FileEncoder {
  const textEncoder = new TextEncoder();
  let needsHeader = true;
  function* write(signals: readonly ExportSignal[]): ChunkGenerator {
    let pendingText = '';
    for (const { text } of writeLongCsv(signals, needsHeader)) {
      pendingText += text;
      if (pendingText.length < CSV_CHUNK_CHARACTERS) continue;
      yield textEncoder.encode(pendingText);
      pendingText = '';
    }
    needsHeader = false;
    yield textEncoder.encode(pendingText);
  }
  return { write, finish: () => write([]) };
}

function createParquetEncoder(): FileEncoder {
  const writer = new ParquetSampleWriter();
  return {
    *write(signals) {
      for (const signal of signals) yield* writer.writeSignal(signal);
    },
    finish: (metadata) => writer.finish(metadata),
  };
}

const encoder = (workerData as ExportFormat) === 'csv' ? createCsvEncoder() : createParquetEncoder();
let chunks: ChunkGenerator | undefined;
parentPort!.on('message', (request: ExportWorkerRequest) => {
  if (request.type === 'write') chunks = encoder.write(request.signals);
  else if (request.type === 'finish') chunks = encoder.finish(request.metadata);
  const chunk: Uint8Array<ArrayBuffer> | undefined = chunks?.next().value;
  parentPort!.postMessage(chunk, chunk ? [chunk.buffer] : []);
});
