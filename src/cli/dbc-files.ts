import { readFileSync } from 'node:fs';
import { Option } from 'commander';
import type { DbcFile } from '../decoders/can/can-database';
import { getErrorMessage } from '../util/errors';
import { UserError } from './user-error';

export function createDbcOption(): Option {
  return new Option('--dbc <file>', 'a DBC file that defines the CAN frames. Repeatable').argParser(
    (path: string, paths: string[] = []) => [...paths, path],
  );
}

export function readDbcFiles(paths: readonly string[] = []): DbcFile[] {
  return paths.map((name) => {
    try {
      return { name, bytes: readFileSync(name) };
    } catch (error) {
      throw new UserError(`--dbc ${name}: ${getErrorMessage(error)}`);
    }
  });
}
