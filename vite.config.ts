import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import react from '@vitejs/plugin-react';
import type { Plugin } from 'vite';
import { defineConfig, type ViteUserConfig } from 'vitest/config';
import manifest from './package.json' with { type: 'json' };

/** Runs the built demo and proxies `/live/` to it. It is a worker thread, so it cannot outlive Vite's process. */
function createDemoProxyPlugin(): Plugin {
  let demoWorker: Worker | undefined;
  return {
    name: 'pitwall-demo',
    apply: (_, { command, mode, isPreview }) => command === 'serve' && mode !== 'test' && !isPreview,
    async config() {
      const argv = ['demo', '--port', '0', '--mqtt-port', '0'];
      const worker = new Worker(new URL('dist/cli/pitwall.js', import.meta.url), { argv, stderr: true });
      demoWorker = worker;
      const target = await new Promise<string>((resolve, reject) => {
        worker.on('error', reject).on('exit', () => reject(new Error('the demo stopped before it was ready')));
        createInterface(worker.stderr).on('line', (line) => {
          const address = /^Pitwall is at (\S+)/.exec(line)?.[1];
          if (address) resolve(new URL(address).origin);
          else console.error(line);
        });
      });
      // The Host header is passed on unchanged, so the relay treats the page's requests as same-origin.
      return { server: { proxy: { '/live/': { target, ws: true } } } };
    },
    transformIndexHtml: () => [{ tag: 'meta', attrs: { name: 'pitwall-team', content: 'development' } }],
    async closeBundle() {
      await demoWorker?.terminate();
    },
  };
}

/** Writes a `.gz` copy of each script and style sheet, which the relay serves to clients that accept gzip. */
function createPrecompressPlugin(): Plugin {
  return {
    name: 'pitwall-precompress',
    writeBundle({ dir }, bundle) {
      for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
        writeFileSync(`${dir}/${name}.gz`, gzipSync(readFileSync(`${dir}/${name}`)));
      }
    },
  };
}

/** Adds an async script tag for the `launch` chunk, so that the live worker starts before the main bundle has loaded. */
function createEarlyLaunchPlugin(): Plugin {
  return {
    name: 'pitwall-launch-early',
    apply: 'build',
    transformIndexHtml(_html, { bundle }) {
      const { fileName } = Object.values(bundle!).find(({ name }) => name === 'launch')!;
      const attrs = { type: 'module', async: true, crossorigin: true, src: `./${fileName}` };
      return [{ tag: 'script', attrs, injectTo: 'head' }];
    },
  };
}

const siteConfig: ViteUserConfig = {
  // Relative asset paths let the site live under any sub-path of any host.
  base: './',
  plugins: [react(), createDemoProxyPlugin(), createEarlyLaunchPlugin(), createPrecompressPlugin()],
  worker: { format: 'es' },
  build: {
    outDir: 'dist/site',
    manifest: 'chunks.json',
    // Without the `first` group, modules shared by the initial and the lazy chunks are split into dozens of small files.
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            { name: 'launch', test: /live[\\/]launch\.ts$/ },
            { name: 'first', tags: ['$initial'] },
          ],
        },
      },
    },
  },
  test: {
    testTimeout: process.env.PITWALL_FUZZ_SECONDS ? 0 : 30_000,
    // Most tests wait on sockets and timers, so three files can run at once even on two cores.
    maxWorkers: 3,
    globalSetup: 'test/support/report-skipped-suites.ts',
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/unit/**/*.test.ts'] } },
      {
        extends: true,
        test: { name: 'components', include: ['test/components/**/*.test.tsx'], environment: 'happy-dom' },
      },
      { extends: true, test: { name: 'servers', include: ['test/servers/**/*.test.ts'], testTimeout: 120_000 } },
      {
        extends: true,
        test: { name: 'samples', include: process.env.PITWALL_SAMPLES ? ['test/samples/**/*.test.ts'] : [] },
      },
    ],
  },
};

const cliConfig: ViteUserConfig = {
  publicDir: false,
  // Bundle every library that is not in `dependencies`, such as those shared with the page.
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  // Lazy chunks go in the entry's directory, so that dist/site has the same relative path from each.
  build: {
    ssr: true,
    outDir: 'dist/cli',
    assetsDir: '',
    target: 'node26',
    // Each worker thread needs an entry of its own.
    rolldownOptions: {
      input: [
        'src/cli/pitwall.ts',
        'src/relay/history/disk/worker/history-worker.ts',
        'src/relay/alarms/worker/alarm-worker.ts',
        'src/relay/http/export/export-worker.ts',
      ],
    },
  },
};

export default defineConfig(({ mode }) => (mode === 'cli' ? cliConfig : siteConfig));
