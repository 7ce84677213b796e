import { type Ambiguity, OVERRIDE_FLAGS, type ParseOverrides } from './types';

/** The file cannot be read with any options. The message gives the cause. */
export class LogError extends Error {}

/** Thrown where the input has several possible interpretations. `readLog` catches it and returns its `ambiguity`. */
export class AmbiguousInputError extends Error {
  readonly ambiguity: Ambiguity;

  constructor(option: keyof ParseOverrides, cause: string, choices: Iterable<readonly [value: string, label: string]>) {
    super(cause);
    const offered = Array.from(choices, ([value, label]) => ({ value, label }));
    this.ambiguity = { cause, option, flag: OVERRIDE_FLAGS[option], choices: offered };
  }
}

/** Returns the override for `option`, if any. Throws an {@link AmbiguousInputError} if it is not among `choices`. */
export function getOverride<Value extends string>(
  overrides: ParseOverrides,
  option: keyof ParseOverrides,
  choices: ReadonlyMap<Value, string>,
): Value | undefined {
  const override = overrides[option] as Value | undefined;
  if (override === undefined || choices.has(override)) return override;
  throw new AmbiguousInputError(option, `${JSON.stringify(override)} is not one of the choices.`, choices);
}

/** The file can be read only with another file, of the type `extension`, which is absent or unusable. */
export class MissingFileError extends LogError {
  constructor(
    readonly extension: 'dbc',
    message: string,
  ) {
    super(message);
  }
}
