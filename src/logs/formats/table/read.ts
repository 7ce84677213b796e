import type { LogBuilder } from '../../log-builder';
import type { TextStream } from '../../text-stream';
import type { ParsedLog, ReadOptions } from '../../types';
import { AsciiRowParser } from './ascii-row-parser';
import { RowSplitter } from './rows';
import type { TableSchema } from './schema';
import { TableBodyReader } from './table-body';

/** Reads the rows of `text` into `builder`, as `schema` describes them. */
export async function readTable(
  text: TextStream,
  schema: TableSchema,
  builder: LogBuilder,
  options: ReadOptions,
): Promise<ParsedLog> {
  const body = new TableBodyReader(schema, builder, options);
  const addRow = body.addRow.bind(body);
  const splitter = new RowSplitter(
    schema.delimiter,
    text.newline,
    addRow,
    new AsciiRowParser(schema, text.newline, addRow),
  );
  splitter.push({ text: text.head });
  for await (const chunk of text.remainingChunks) splitter.push(chunk);
  const unterminatedRow = splitter.end();
  if (unterminatedRow) body.addUnterminatedRow(unterminatedRow);
  return body.finish();
}
