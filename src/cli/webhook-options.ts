import { type Command, Option } from 'commander';
import type { WebhookOptions } from '../relay/alarms/webhook/webhook-request';
import { UserError } from './user-error';

export interface WebhookCommandOptions {
  webhook?: string;
  webhookFormat?: WebhookOptions['format'];
}

export function addWebhookOptions(command: Command): Command {
  return command
    .addOption(new Option('--webhook <url>', 'post alarms to this Slack, Discord or ntfy URL').env('PITWALL_WEBHOOK'))
    .addOption(
      new Option('--webhook-format <service>', "the webhook's service (default: by its host, and otherwise ntfy)")
        .choices(['slack', 'discord', 'ntfy'])
        .env('PITWALL_WEBHOOK_FORMAT'),
    );
}

function inferFormat({ hostname }: URL): WebhookOptions['format'] {
  if (/(?:^|\.)slack(?:-gov)?\.com$/.test(hostname)) return 'slack';
  return /(?:^|\.)discord(?:app)?\.com$/.test(hostname) ? 'discord' : 'ntfy';
}

/** The URL is a secret, so an error does not repeat it. */
export function resolveWebhookOptions({ webhook, webhookFormat }: WebhookCommandOptions): WebhookOptions | undefined {
  if (!webhook) {
    if (webhookFormat) throw new UserError('--webhook-format needs --webhook or PITWALL_WEBHOOK');
    return undefined;
  }
  const url = URL.parse(webhook);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UserError('--webhook or PITWALL_WEBHOOK must be a URL that starts with https:// or http://');
  return { url, format: webhookFormat ?? inferFormat(url) };
}
