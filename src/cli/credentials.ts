import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { resolveStateDirectory } from './state-directory';
import { UserError } from './user-error';

const secretSchema = v.pipe(v.string(), v.nonEmpty());
const CredentialsSchema = v.object({ version: v.literal(1), token: secretSchema, mqttPassword: secretSchema });

export const generateSecret = (): string => randomBytes(18).toString('hex');

function createCredentialsFile(directory: string, path: string): void {
  const temporaryPath = `${path}.${process.pid}`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const credentials = { version: 1, token: generateSecret(), mqttPassword: generateSecret() };
  writeFileSync(temporaryPath, `${JSON.stringify(credentials, null, 2)}\n`, { mode: 0o600, flush: true });
  try {
    // Creating a hard link is atomic and never replaces a file, so two relays that start together use the same
    // credentials.
    linkSync(temporaryPath, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(temporaryPath);
  }
}

/**
 * Reads the token and MQTT password from `stateDir`, generating them on first use. They persist so that unattended
 * screens can reconnect after a restart.
 */
export function loadOrCreateCredentials(
  stateDir: string | undefined,
): v.InferOutput<typeof CredentialsSchema> & { path: string } {
  const directory = resolveStateDirectory(stateDir);
  const path = join(directory, 'credentials.json');
  let text: string;
  try {
    if (!existsSync(path)) createCredentialsFile(directory, path);
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw new UserError(
      `cannot store a token in ${path}: ${(error as Error).message}. Choose a directory with --state-dir`,
    );
  }
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), CredentialsSchema), text);
  if (!result.success)
    throw new UserError(`${path} is damaged or from a newer version. Delete it to generate new credentials`);
  return { ...result.output, path };
}
