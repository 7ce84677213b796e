/** Compares the manual with the command line, and checks its links. components/manual.test.tsx covers the dashboard. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { expectDocumented, findCaptures, listDocFiles, MANUAL_PAGES, readPages } from '../support/manual';
import { runPitwall } from '../support/pitwall';

const PAGES_BY_COMMAND = {
  demo: ['docs/demo.md', 'docs/relay.md'],
  serve: ['docs/relay.md', 'docs/inputs.md'],
  stream: ['docs/reconnects.md'],
  play: ['docs/logs.md', 'docs/relay.md'],
  convert: ['docs/logs.md'],
  import: ['docs/history.md', 'docs/logs.md'],
};

function listAnchors(path: string): string[] {
  return findCaptures(readPages(path), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every command of the program has its pages in the manual', async () => {
  const { stdout } = await runPitwall(['--help']);
  const commands = findCaptures(stdout.split('Commands:')[1], /^ {2}(\w+)/gm);
  expect(commands.toSorted()).toEqual([...Object.keys(PAGES_BY_COMMAND), 'help'].sort());
});

test.each(Object.entries(PAGES_BY_COMMAND))(
  'the manual has every flag and environment variable of pitwall %s',
  async (command, pages) => {
    const { stdout } = await runPitwall([command, '--help']);
    const names = [...findCaptures(stdout, /^ {2}(--[\w-]+)/gm), ...findCaptures(stdout, /\b([A-Z]+_[A-Z_]+)\b/g)];
    expectDocumented(names, readPages(...pages), 9);
  },
);

test('every link leads to a file and a heading, and every page and image has a link to it', () => {
  const links = MANUAL_PAGES.flatMap((page) =>
    findCaptures(readPages(page), /\]\((?!https?:)([^)]+)\)/g).map((link) => {
      const [file, anchor] = link.split('#');
      return { page, anchor, path: file ? join(dirname(page), file) : page };
    }),
  );
  expect(
    links.filter(({ path, anchor }) => !existsSync(path) || (anchor && !listAnchors(path).includes(anchor))),
  ).toEqual([]);
  expect(listDocFiles(/\.\w+$/).filter((file) => !links.some(({ path }) => path === file))).toEqual([]);
});
