#!/usr/bin/env node
import { program } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerConvert } from './commands/convert';
import { registerDemo } from './commands/demo';
import { registerImport } from './commands/import';
import { registerPlay } from './commands/play';
import { registerServe } from './commands/serve';
import { registerStream } from './commands/stream';
import { UserError } from './user-error';

program.name('pitwall').description(manifest.description).version(manifest.version);

registerDemo(program);
registerServe(program);
registerPlay(program);
registerConvert(program);
registerImport(program);
registerStream(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
