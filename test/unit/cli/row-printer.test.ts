import { PassThrough } from 'node:stream';
import { expect, it, vi } from 'vitest';
import { MAX_BUFFERED_ROWS, RowPrinter } from '../../../src/cli/stream/row-printer';

function createPrinterFixture() {
  const output = new PassThrough({ highWaterMark: 2 ** 26, encoding: 'utf8' });
  const listener = { onBackpressure: vi.fn(), onBufferOverflow: vi.fn() };
  const readLines = () => (output.read() ?? '').split('\n').slice(0, -1);
  return { printer: new RowPrinter(output, undefined, listener), listener, readLines };
}

it('buffers live rows up to its limit, then warns once and prints them all', () => {
  const { printer, listener, readLines } = createPrinterFixture();
  printer.startBuffering();
  printer.printBatch({ origin: 'live', records: Array.from({ length: MAX_BUFFERED_ROWS }, (_, value) => ({ value })) });
  printer.printBatch({ origin: 'backfill', records: [{ value: -1 }] });
  expect(readLines()).toEqual(['{"value":-1,"replay":true}']);
  printer.printBatch({ origin: 'live', records: [{ value: 0.5 }] });
  printer.printBatch({ origin: 'live', records: [{ value: 1.5 }] });
  expect(readLines().slice(MAX_BUFFERED_ROWS - 1)).toEqual([
    `{"value":${MAX_BUFFERED_ROWS - 1}}`,
    '{"value":0.5}',
    '{"value":1.5}',
  ]);
  expect(listener.onBufferOverflow).toHaveBeenCalledOnce();
});

it("removes a publisher's own replay field from a live row", () => {
  const { printer, readLines } = createPrinterFixture();
  printer.printBatch({ origin: 'live', records: [{ value: Number.NaN, replay: true }] });
  expect(readLines()).toEqual(['{"value":null}']);
});
