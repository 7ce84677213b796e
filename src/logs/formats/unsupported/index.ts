import { LogError } from '../../errors';
import type { LogInput } from '../../log-input';
import type { LogFormat } from '../log-format';

const SIGNATURE_BYTES = 2048;
const SAVE_AS_CSV = 'Open it in the spreadsheet program, and save the sheet as CSV.';
const EXTRACT = 'Extract the log from it, and open that.';

/** Each pattern is matched against the file's first bytes as Latin-1 text. The first match names the format. */
const UNSUPPORTED_FORMATS: [signature: string, name: string, advice: string][] = [
  ['^<hCNF', 'an AiM log (.xrk)', 'Export it from Race Studio as CSV.'],
  ['^(MDF     |UnFinMF )', 'an ASAM MDF log (.mf4 or .mdf)', 'Export it as CSV or Parquet, for example with asammdf.'],
  ['^\\x89MCAP', 'an MCAP log', 'Export its topics as CSV, for example with PlotJuggler.'],
  ['^#ROSBAG', 'a ROS bag', 'Export its topics as CSV, for example with PlotJuggler.'],
  ['^LOGG[^\\n]\\0\\0\\0', 'a Vector binary log (.blf)', 'Convert it to .asc with CANalyzer or python-can.'],
  ['^MLVLG\\0', 'a MegaLogViewer binary log (.mlg)', 'Save it as .msl or CSV in MegaLogViewer.'],
  ['^WPILOG', 'a WPILib data log', 'Export it as CSV with AdvantageScope.'],
  ['^PK\\x03\\x04.*(\\[Content_Types\\]\\.xml|xl/)', 'an Excel workbook', SAVE_AS_CSV],
  ['^PK\\x03\\x04.*opendocument\\.spreadsheet', 'an OpenDocument spreadsheet', SAVE_AS_CSV],
  ['^\\xd0\\xcf\\x11\\xe0', 'an Excel 97-2003 workbook or another Office file', SAVE_AS_CSV],
  ['^PK(\\x03\\x04|\\x05\\x06)', 'a zip archive', EXTRACT],
  ['^(\\x1f\\x8b\\x08|7z\\xbc\\xaf|Rar!\\x1a|\\x28\\xb5\\x2f\\xfd|\\xfd7zXZ)', 'a compressed archive', EXTRACT],
  ['^SQLite format 3\\0', 'an SQLite database', 'Export its table as CSV.'],
  [
    '^(\\xef\\xbb\\xbf)?%DataLog%',
    "a Haltech data log, whose cells are raw integers that need scaling by each channel's Type",
    'Export it as CSV with scaled values, for example with MegaLogViewer HD.',
  ],
  [
    '^(\\xef\\xbb\\xbf)?\\d\\d:\\d\\d:\\d\\d\\.\\d{3} -> ',
    "a copy of the Arduino Serial Monitor, whose timestamp shares a cell with each line's first value",
    'Replace " -> " with the separator, or copy it without timestamps.',
  ],
  [
    '^[^,;]*<LDXFile',
    "a MoTeC .ldx file, which has a log's lap marks and no samples",
    'Open the .ld file together with it.',
  ],
  [
    '^(\\xef\\xbb\\xbf)?\\s*VERSION ".*\\n\\s*(NS_|BO_) ',
    'a DBC file, which has definitions and no samples',
    'Open a CAN log together with it.',
  ],
];

async function findUnsupportedFormat({ bytes }: LogInput): Promise<(typeof UNSUPPORTED_FORMATS)[number] | undefined> {
  const start = String.fromCharCode(...(await bytes.peek(SIGNATURE_BYTES)));
  return UNSUPPORTED_FORMATS.find(([signature]) => new RegExp(signature, 's').test(start));
}

/** Formats that Pitwall recognizes, and refuses with advice. */
export const unsupportedFormat: LogFormat = {
  detect: async (input) => (await findUnsupportedFormat(input)) !== undefined,
  async read(input) {
    const [, name, advice] = (await findUnsupportedFormat(input))!;
    throw new LogError(`The file is ${name}. Pitwall does not read it as a log. ${advice}`);
  },
};
