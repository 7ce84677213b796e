import { parseCandumpLine } from '../../../decoders/can/frame-parsers';
import type { LogInput } from '../../log-input';
import type { LogFormat } from '../log-format';
import { AscParser, isAscFrameLine } from './asc-parser';
import { readCanLog } from './read';

const DETECTION_CHARACTERS = 16 * 1024;

/** Whether one of the first lines passes `isFrameLine`. */
async function hasFrameLine(input: LogInput, isFrameLine: (line: string) => boolean): Promise<boolean> {
  const { head, newline } = await input.getText();
  return head.slice(0, DETECTION_CHARACTERS).split(newline).some(isFrameLine);
}

export const candumpFormat: LogFormat = {
  detect: (input) => hasFrameLine(input, (line) => typeof parseCandumpLine(line) === 'object'),
  read: (input) => readCanLog(input, 'A candump log', parseCandumpLine),
};

export const ascFormat: LogFormat = {
  detect: (input) => hasFrameLine(input, isAscFrameLine),
  read(input) {
    const parser = new AscParser();
    return readCanLog(input, 'A Vector ASC log', (line) => parser.parseLine(line));
  },
};
