import { defineConfig } from '@playwright/test';
import { getLaunchOptions } from './support/browser';

export default defineConfig({
  outputDir: '../test-results',
  reporter: 'list',
  timeout: 90_000,
  expect: { timeout: 20_000, toPass: { timeout: 20_000 } },
  workers: 3,
  forbidOnly: Boolean(process.env.CI),
  use: { launchOptions: getLaunchOptions(), viewport: { width: 1440, height: 900 } },
  projects: [
    { name: 'e2e', testDir: 'e2e' },
    ...(process.env.PITWALL_SAMPLES ? [{ name: 'samples', testDir: 'samples', testMatch: '*.spec.ts' }] : []),
    ...(process.env.PITWALL_DELIVERY ? [{ name: 'packaging', testDir: 'packaging' }] : []),
  ],
});
