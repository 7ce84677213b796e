import { MessageDecoder } from '../../../decoders/message-decoder';
import { isJsonLines } from '../json-lines/read';
import type { LogFormat } from '../log-format';
import { FILE_NAME_CONTEXT, readMessages } from './read';

const DETECTION_LINE_COUNT = 200;

/**
 * A table's metadata may also be `name: value` pairs. It precedes the rows and repeats no name, so this examines the last
 * lines of `head`, and counts those whose first name recurs.
 */
function hasFieldLines(head: string, newline: string): boolean {
  const decoder = new MessageDecoder({ ...FILE_NAME_CONTEXT, hasDbc: false });
  const messages = head
    .split(newline)
    .filter((line) => line.trim() !== '')
    .slice(-DETECTION_LINE_COUNT)
    .map((line) => decoder.decodeLine(line));
  const rowCount = messages.filter(({ format }) => format === 'csv').length;
  const names = messages.flatMap(({ format, records }) => (format === 'csv' ? [] : (records[0]?.names[0] ?? [])));
  const fieldLineCount = names.filter((name) => names.indexOf(name) !== names.lastIndexOf(name)).length;
  return names.length === messages.length || fieldLineCount > Math.max(rowCount, messages.length / 4);
}

/** What a car sends to the relay, saved as a file: JSON of any shape, `name:value` pairs or InfluxDB line protocol. */
export const messagesFormat: LogFormat = {
  async detect(input) {
    const text = await input.getText();
    return isJsonLines(text) || hasFieldLines(text.head, text.newline);
  },
  read: readMessages,
};
