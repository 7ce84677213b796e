import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium } from '@playwright/test';

const BROWSER_COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

function findBrowser() {
  const pathCandidates = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) => BROWSER_COMMANDS.map((name) => join(directory, name)));
  const windowsCandidates = [process.env.PROGRAMFILES, process.env['PROGRAMFILES(X86)'], process.env.LOCALAPPDATA]
    .filter(Boolean)
    .map((directory) => join(directory, 'Google', 'Chrome', 'Application', 'chrome.exe'));
  const macCandidates = ['Google Chrome', 'Chromium'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  return [
    process.env.CHROME_PATH,
    ...pathCandidates,
    ...windowsCandidates,
    ...macCandidates,
    chromium.executablePath(),
  ].find((path) => path && existsSync(path));
}

function installBrowser() {
  const runCommand = (command, ...args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });
  const isDebian = existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
  if (isDebian && process.getuid() === 0) {
    runCommand('apt-get', 'update');
    runCommand('apt-get', 'install', '--yes', '--no-install-recommends', 'chromium');
  } else {
    runCommand(process.execPath, createRequire(import.meta.url).resolve('@playwright/test/cli'), 'install', 'chromium');
  }
}

/** A host name that resolves to loopback. Tests use it to get an insecure origin, like a LAN address. */
export const INSECURE_HOST = 'garage.test';

/** Returns launch options for the installed Chrome or Chromium. Installs Chromium if neither is found. */
export function getLaunchOptions() {
  if (!findBrowser()) installBrowser();
  return {
    executablePath: findBrowser(),
    args: [
      '--disable-quic',
      `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*`,
    ],
  };
}
