import type { CanDatabase } from '../../../decoders/can/can-database';
import type { TimeUnit } from '../../../time/units';
import type { InputAddress } from '../inputs/input-address';

/** How one `--input` or `--topic` is decoded. */
export interface DecodingOptions {
  /** The vehicle, unless the topic or the message names one. */
  vehicle: string;
  /** Replaces inference. */
  timeUnit?: TimeUnit;
  columnNames?: readonly string[];
}

export interface TopicOptions extends DecodingOptions {
  template: string;
}

export interface InputOptions extends DecodingOptions {
  address: InputAddress;
  isUnauthenticated?: boolean;
}

export interface SourceOptions {
  /** In addition to `query/live/`. */
  topics: readonly TopicOptions[];
  inputs: readonly InputOptions[];
  /** For the messages under `query/live/`. */
  defaults?: Omit<DecodingOptions, 'vehicle'>;
  dbc?: { database: CanDatabase; fileNames: string[] };
}
