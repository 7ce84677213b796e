import { legacyHookDecode } from '@exodus/bytes/encoding-browser.js';
import { type CanFrame, formatCanId } from './frame';
import { MessageLayout } from './message-layout';
import { parseDbc } from './parse-dbc';

export const MAX_DBC_BYTES = 32 * 2 ** 20;

export interface DbcFile {
  name: string;
  bytes: Uint8Array;
}

/** A DBC file from which nothing can be loaded. The message names the file. */
export class DbcError extends Error {}

/** Negative for 29-bit ids, so that every key is a small integer. */
const getMessageKey = (id: number, isExtended: boolean): number => (isExtended ? ~id : id);

/** The messages of one or more DBC files. */
export class CanDatabase {
  /** What could not be loaded, each as "file, line 12: cause." */
  readonly problems: string[] = [];
  private readonly messages = new Map<number, { layout: MessageLayout; location: string }>();
  private readonly messageNames = new Set<string>();

  /** If several files define an id, the first is used. Throws a {@link DbcError} if a file has no message. */
  constructor(files: readonly DbcFile[]) {
    for (const file of files) this.addFile(file);
  }

  get messageCount(): number {
    return this.messages.size;
  }

  findMessage({ id, isExtended }: CanFrame): MessageLayout | undefined {
    const message = this.messages.get(getMessageKey(id, isExtended ?? false));
    return (message ?? (isExtended === undefined ? this.messages.get(getMessageKey(id, true)) : undefined))?.layout;
  }

  private addFile({ name: fileName, bytes }: DbcFile): void {
    if (bytes.length > MAX_DBC_BYTES)
      throw new DbcError(`${fileName} exceeds the limit of ${MAX_DBC_BYTES / 2 ** 20} MiB for a DBC file.`);
    const { messages, problems } = parseDbc(legacyHookDecode(bytes, 'windows-1252'));
    const formatLocation = (lineNumber: number) => `${fileName}, line ${lineNumber}`;
    const addProblem = (lineNumber: number, text: string) =>
      this.problems.push(`${formatLocation(lineNumber)}: ${text}.`.replace(/\p{Cc}/gu, '\ufffd'));
    for (const { lineNumber, text } of problems) addProblem(lineNumber, text);
    if (messages.length === 0) {
      const cause = problems.length > 0 ? this.problems.at(-problems.length) : 'It has no line that starts with BO_.';
      throw new DbcError(`${fileName} defines no CAN message. ${cause}`);
    }
    for (const message of messages) {
      const key = getMessageKey(message.id, message.isExtended);
      const id = formatCanId(message);
      const earlier = this.messages.get(key);
      if (earlier) {
        addProblem(message.lineNumber, `${id} is already defined in ${earlier.location}. This message is left out`);
        continue;
      }
      const name = this.messageNames.has(message.name) ? `${message.name}_${id}` : message.name;
      this.messageNames.add(name);
      this.messages.set(key, {
        layout: new MessageLayout(name, message),
        location: formatLocation(message.lineNumber),
      });
    }
  }
}
