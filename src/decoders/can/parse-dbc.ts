import { BitField, type BitLayout } from './bit-field';
import { type DbcStatement, splitStatements } from './dbc-statements';
import { MAX_EXTENDED_ID, MAX_FRAME_BYTES, MAX_STANDARD_ID } from './frame';

export interface DbcSignal extends BitLayout {
  name: string;
  factor: number;
  offset: number;
  unit: string;
  /** State names by raw value. */
  states: Map<number, string>;
  isMultiplexer: boolean;
  /** The signal is present only if the raw value of `multiplexer` is in one of these inclusive ranges. */
  multiplexRanges?: [min: number, max: number][];
  multiplexer?: DbcSignal | undefined;
  lineNumber: number;
}

export interface DbcMessage {
  id: number;
  isExtended: boolean;
  name: string;
  signals: DbcSignal[];
  lineNumber: number;
}

export interface DbcProblem {
  lineNumber: number;
  /** What is wrong, and what was left out. */
  text: string;
}

const EXTENDED_ID_FLAG = 0x8000_0000;
/** CANdb++ stores the signals that belong to no message under this id. */
const UNASSIGNED_SIGNALS_ID = 0xc000_0000;
const MESSAGE = /^(\d+)\s+([^\s:]+)\s*:\s*\d+/;
const SIGNAL =
  /^([^\s:]+)(?:\s+(?=[mM])(?:m(\d+))?(M|m)?)?\s*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([+-])\s*\(([^,()]+),([^,()]+)\)\s*(?:\[[^\]]*\]\s*)?(?:"([^"]*)")?/;
const STATE = /(?<![\w.-])(-?\d+)(?:\.0+)?\s*"((?:[^"\\]|\\.)*)"/g;

class StatementError extends Error {}

function matchBody(body: string, pattern: RegExp, expectedForm: string): RegExpExecArray {
  const match = pattern.exec(body);
  if (!match) throw new StatementError(`expected ${expectedForm}`);
  return match;
}

function parseStates(text: string): Map<number, string> {
  return new Map(text.matchAll(STATE).map(([, value, name]) => [Number(value), name!.replaceAll('\\"', '"').trim()]));
}

function parseSignal({ body, lineNumber }: DbcStatement): DbcSignal {
  const [, name, multiplexValue, multiplexerFlag, startBit, bitCount, byteOrder, sign, factor, offset, unit = ''] =
    matchBody(body, SIGNAL, 'SG_ name : start|length@1+ (factor,offset) [min|max] "unit"');
  const signal: DbcSignal = {
    name: name!,
    startBit: Number(startBit),
    bitCount: Number(bitCount),
    isLittleEndian: byteOrder === '1',
    encoding: sign === '-' ? 'signed' : 'unsigned',
    factor: Number.parseFloat(factor!),
    offset: Number.parseFloat(offset!),
    // Files that have passed through both Windows and UTF-8 editors spell °C as Â°C.
    unit: unit.replace(/Â(?=[°µ²³·])/g, '').trim(),
    states: new Map(),
    isMultiplexer: multiplexerFlag !== undefined,
    ...(multiplexValue && { multiplexRanges: [[Number(multiplexValue), Number(multiplexValue)]] }),
    lineNumber,
  };
  if (
    !(
      Number(factor) === signal.factor &&
      Number(offset) === signal.offset &&
      Number.isFinite(signal.factor + signal.offset)
    )
  )
    throw new StatementError(`the factor and offset of ${name} must be numbers`);
  if (signal.bitCount < 1 || signal.bitCount > 64) throw new StatementError(`${name} must have from 1 to 64 bits`);
  if (new BitField(signal).minFrameBytes > MAX_FRAME_BYTES)
    throw new StatementError(`${name} ends after byte ${MAX_FRAME_BYTES}`);
  return signal;
}

class DbcParser {
  readonly messages: DbcMessage[] = [];
  readonly problems: DbcProblem[] = [];
  /** By the id in the file. Names are those of the SG_ statements, since later statements refer to those. */
  private readonly definitions = new Map<number, { message: DbcMessage; signals: Map<string, DbcSignal> }>();
  private readonly valueTables = new Map<string, Map<number, string>>();
  /** Receives SG_ statements. Undefined after a BO_ statement that was left out. */
  private current: { message: DbcMessage; signals: Map<string, DbcSignal> } | undefined;
  private readonly undecodableSignals = new Set<DbcSignal>();

  parseStatement(statement: DbcStatement): void {
    try {
      this.dispatchStatement(statement);
    } catch (error) {
      if (!(error instanceof StatementError)) throw error;
      const omitted = { BO_: 'message', SG_: 'signal' }[statement.keyword] ?? 'statement';
      this.problems.push({ lineNumber: statement.lineNumber, text: `${error.message}. This ${omitted} is left out` });
    }
  }

  /** Links each multiplexed signal to its multiplexer, and removes the signals that cannot be decoded. */
  resolveMultiplexers(): void {
    for (const message of this.messages) {
      const roots = message.signals.filter((signal) => signal.isMultiplexer && !signal.multiplexRanges);
      for (const signal of message.signals)
        if (signal.multiplexRanges && roots.length === 1) signal.multiplexer ??= roots[0];
      const decodable = new Set(message.signals.filter((signal) => !signal.multiplexRanges));
      const children = Map.groupBy(message.signals, (signal) => signal.multiplexer);
      // A set's iterator visits the items added meanwhile, so this reaches every signal under a root and no cycle.
      for (const signal of decodable) for (const child of children.get(signal) ?? []) decodable.add(child);
      for (const { name, lineNumber } of message.signals.filter((signal) => !decodable.has(signal)))
        this.problems.push({ lineNumber, text: `${name} has no single multiplexer. This signal is left out` });
      message.signals = message.signals.filter(
        (signal) => decodable.has(signal) && !this.undecodableSignals.has(signal),
      );
    }
  }

  private dispatchStatement(statement: DbcStatement): void {
    const { keyword, body } = statement;
    if (keyword === 'BO_') this.addMessage(statement);
    else if (keyword === 'SG_') this.addSignal(statement);
    else if (keyword === 'VAL_TABLE_')
      this.valueTables.set(matchBody(body, /^\S+/, 'VAL_TABLE_ name values;')[0], parseStates(body));
    else if (keyword === 'VAL_') this.setStates(body);
    else if (keyword === 'SIG_VALTYPE_') this.setFloatEncoding(body);
    else if (keyword === 'SG_MUL_VAL_') this.setMultiplexRanges(body);
    else if (keyword === 'BA_') this.setLongName(body);
  }

  private addMessage({ body, lineNumber }: DbcStatement): void {
    this.current = undefined;
    const [, idText, name] = matchBody(body, MESSAGE, 'BO_ id name: length sender, with a decimal id');
    const fileId = Number(idText);
    const id = fileId >= EXTENDED_ID_FLAG ? fileId - EXTENDED_ID_FLAG : fileId;
    const message = { id, isExtended: fileId > MAX_STANDARD_ID, name: name!, signals: [], lineNumber };
    if (fileId !== UNASSIGNED_SIGNALS_ID && name !== 'VECTOR__INDEPENDENT_SIG_MSG') {
      if (id > MAX_EXTENDED_ID) throw new StatementError(`the id ${idText} has more than 29 bits`);
      this.messages.push(message);
    }
    this.current = { message, signals: new Map() };
    if (!this.definitions.has(fileId)) this.definitions.set(fileId, this.current);
  }

  private addSignal(statement: DbcStatement): void {
    if (!this.current) return;
    const signal = parseSignal(statement);
    this.current.message.signals.push(signal);
    this.current.signals.set(signal.name, signal);
  }

  private findSignal(idText: string, name: string): DbcSignal | undefined {
    return this.definitions.get(Number(idText))?.signals.get(name);
  }

  private setStates(body: string): void {
    // Without an id, the statement describes an environment variable.
    const [, id, name, states] = /^(\d+)\s+(\S+)\s(.*)$/s.exec(body) ?? [];
    const signal = id && this.findSignal(id, name!);
    if (signal) signal.states = this.valueTables.get(/[^\s;]*/.exec(states!.trim())![0]) ?? parseStates(states!);
  }

  private setFloatEncoding(body: string): void {
    const [, id, name, type] = matchBody(body, /^(\d+)\s+([^\s:]+)[\s:]+([012])/, 'SIG_VALTYPE_ id signal : 1;');
    const signal = this.findSignal(id!, name!);
    if (!signal || type === '0') return;
    if (signal.bitCount === 32 || signal.bitCount === 64) signal.encoding = 'float';
    else {
      this.undecodableSignals.add(signal);
      const text = `${name} is a float of ${signal.bitCount} bits, not 32 or 64. This signal is left out`;
      this.problems.push({ lineNumber: signal.lineNumber, text });
    }
  }

  private setMultiplexRanges(body: string): void {
    const pattern = /^(\d+)\s+(\S+)\s+(\S+)\s+(\d+\s*-\s*\d+(?:\s*,\s*\d+\s*-\s*\d+)*)/;
    const [, id, name, multiplexerName, ranges] = matchBody(body, pattern, 'SG_MUL_VAL_ id signal multiplexer 1-2;');
    const signal = this.findSignal(id!, name!);
    const multiplexer = this.findSignal(id!, multiplexerName!);
    if (!signal) return;
    if (!multiplexer) throw new StatementError(`the multiplexer ${multiplexerName} is not in this message`);
    signal.multiplexer = multiplexer;
    signal.multiplexRanges = ranges!.split(',').map((range) => range.split('-').map(Number) as [number, number]);
  }

  /** CANdb++ truncates a name to 32 characters, and stores the whole name in an attribute. */
  private setLongName(body: string): void {
    const [, id, signalName, longName] =
      /^"System(?:Signal|Message)LongSymbol"\s+(?:SG|BO)_\s+(\d+)\s+(?:([^\s"]+)\s+)?"([^\s"]+)"/.exec(body) ?? [];
    const target = id && (signalName ? this.findSignal(id, signalName) : this.definitions.get(Number(id))?.message);
    if (target) target.name = longName!;
  }
}

/** Parses a DBC file. A statement that cannot be read is reported in `problems`, and the others still load. */
export function parseDbc(text: string): { messages: DbcMessage[]; problems: DbcProblem[] } {
  const parser = new DbcParser();
  for (const statement of splitStatements(text)) parser.parseStatement(statement);
  parser.resolveMultiplexers();
  return { messages: parser.messages, problems: parser.problems.sort((a, b) => a.lineNumber - b.lineNumber) };
}
