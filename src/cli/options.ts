/** Options that several commands share. Every command loads this module, so it must import only small modules. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_BROKER_QUEUE_SIZE, DEFAULT_LIMITS } from '../relay/limits';
import { parseDurationUs } from '../time/duration';

export const DEFAULT_PORT = 7015;
export const DEFAULT_MQTT_PORT = 1883;

/** The options that {@link addServerOptions} passes to a command's action. */
export interface ServerCommandOptions {
  port?: number;
  host: string;
  mqtt?: URL;
  mqttPort?: number;
  mqttUser?: string;
  mqttPassword?: string;
  mqttQueueSize?: number;
  /** In µs. */
  window: number;
  token?: string;
  public?: boolean;
  allowOrigin: string[];
  stateDir?: string;
}

export function createIntegerParser(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export const parsePort = createIntegerParser(0, 65_535);

export function parseDurationOption(text: string): number {
  const parsed = text === '0' ? 0 : parseDurationUs(text);
  if (parsed === undefined) throw new InvalidArgumentError('Give a duration with its unit, such as 90s or 10m.');
  return parsed;
}

function parseOrigins(text: string, previousOrigins: string[]): string[] {
  const newOrigins = text.split(',').map((entry) => {
    if (entry === '*') return entry;
    if (/^https?:\/\//i.test(entry) && URL.canParse(entry)) return new URL(entry).origin;
    throw new InvalidArgumentError('Give an origin such as https://wall.example or http://localhost:5173, or *.');
  });
  return [...previousOrigins, ...newOrigins];
}

export function parseNonEmptyString(text: string): string {
  // An unset shell variable must not disable a security setting.
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

/** Adds the options of every command that runs the relay. */
export function addServerOptions(command: Command): Command {
  const parseBrokerUrl = (text: string): URL => {
    const urlText = text.includes('://') ? text : `mqtt://${text}`;
    if (/^(mqtts?|tcp|wss?):\/\/[^/]/.test(urlText) && URL.canParse(urlText)) return new URL(urlText);
    // Commander's default message would print the argument, which may contain a password.
    return command.error('error: --mqtt takes a URL such as mqtt://broker:1883 (or mqtts, ws or wss)');
  };
  return command
    .option('--port <port>', `the dashboard's port, or 0 for any (default: ${DEFAULT_PORT})`, parsePort)
    .option(
      '--host <address>',
      'the address to listen on; any but loopback requires a token',
      parseNonEmptyString,
      '127.0.0.1',
    )
    .option('--mqtt <url>', 'use this MQTT broker instead of the embedded one', parseBrokerUrl)
    .option('--mqtt-port <port>', `the embedded broker's port (default: ${DEFAULT_MQTT_PORT})`, parsePort)
    .option('--mqtt-user <name>', "the broker's user")
    .option('--mqtt-password <password>', "the broker's password")
    .option(
      '--mqtt-queue-size <count>',
      `how many messages the --mqtt broker queues before it drops them (default: ${DEFAULT_BROKER_QUEUE_SIZE})`,
      createIntegerParser(1),
    )
    .addOption(
      new Option('--window <duration>', 'how much history to hold in memory, or 0 to keep none at all')
        .argParser(parseDurationOption)
        .default(DEFAULT_LIMITS.windowUs, '10m'),
    )
    .option('--token <token>', 'the token that clients must send', parseNonEmptyString)
    .addOption(new Option('--public', 'let anyone on the network read and publish').conflicts('token'))
    .addOption(
      new Option('--allow-origin <origin>', 'let pages from this origin read the relay; repeat for more')
        .argParser(parseOrigins)
        .default([], 'none'),
    )
    .option('--state-dir <directory>', 'where to store history and the generated token and password');
}
