import { ascFormat, candumpFormat } from './can';
import { csvExportFormat } from './csv-export';
import { jsonLinesFormat } from './json-lines';
import type { LogFormat } from './log-format';
import { messagesFormat } from './messages';
import { motecFormat } from './motec';
import { parquetFormat } from './parquet';
import { recordingFormat } from './recording';
import { tableFormat } from './table';
import { unsupportedFormat } from './unsupported';
import { vboxFormat } from './vbox';

/**
 * A file is read by the first format that detects it. Binary formats must precede text formats, because decoding
 * consumes the start of the file. `tableFormat` accepts any text, so it must be last.
 */
export const LOG_FORMATS: readonly LogFormat[] = [
  recordingFormat,
  motecFormat,
  parquetFormat,
  unsupportedFormat,
  csvExportFormat,
  jsonLinesFormat,
  candumpFormat,
  ascFormat,
  vboxFormat,
  messagesFormat,
  tableFormat,
];
