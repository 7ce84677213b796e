import { hash, randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { parseJson } from '../../protocol/record-buffer';
import type { TeamEntry } from '../../protocol/team';
import { isTeamDocumentName, TEAM_DOCUMENT_NAMES, type TeamDocumentName } from '../../team/documents';
import type { MqttMessage, TopicSubscription } from '../ingest/mqtt/broker';
import type { Logger } from '../logger';
import type { TeamStore } from './team-store';

const MAX_MESSAGE_LENGTH = 256 * 1024;

const ReplicaMessageSchema = v.variant('type', [
  v.object({ type: v.literal('entries'), document: v.string(), entries: v.array(v.unknown()) }),
  v.object({ type: v.literal('digests'), digests: v.record(v.string(), v.string()) }),
]);

/**
 * Makes the stores of the relays on one broker converge. Each change is published once. Messages can be lost, so each
 * relay also publishes a digest of every document, and one that sees a different digest publishes its whole document.
 */
export class TeamReplicator implements TopicSubscription {
  readonly topicPrefix = 'pitwall/team/';
  readonly #ownTopic = this.topicPrefix + randomBytes(6).toString('hex');
  readonly #digests = new Map<TeamDocumentName, string>();
  readonly #channels = new Map<string, (replicaId: string, payload: string) => void>();
  readonly #divergedDocuments = new Set<TeamDocumentName>();

  constructor(
    private readonly store: TeamStore,
    private readonly publish: (message: MqttMessage) => void,
    private readonly logger: Logger,
  ) {
    store.subscribe(({ document, entries, origin }) => {
      this.#digests.delete(document);
      if (origin === 'page' || origin === 'relay') this.#publishEntries(document, entries);
    });
  }

  /** Exchanges messages that are not team state, and may be lost. Returns the function that publishes one. */
  openChannel(name: string, listener: (replicaId: string, payload: string) => void): (payload: string) => void {
    this.#channels.set(name, listener);
    return (payload) => this.publish({ topic: `${this.#ownTopic}/${name}`, payload });
  }

  handleMessage(topic: string, payload: Buffer): void {
    if (topic.startsWith(this.#ownTopic)) return;
    const [replicaId = '', channel] = topic.slice(this.topicPrefix.length).split('/');
    if (channel === undefined) this.#handleStateMessage(topic, payload);
    else this.#channels.get(channel)?.(replicaId, payload.toString());
  }

  #handleStateMessage(topic: string, payload: Buffer): void {
    const message = parseJson(payload.toString());
    let error: string | undefined;
    if (!v.is(ReplicaMessageSchema, message)) error = 'the message has an unknown format';
    else if (message.type === 'digests') {
      for (const name of Object.keys(message.digests).filter(isTeamDocumentName))
        if (message.digests[name] !== this.#getDigest(name)) this.#divergedDocuments.add(name);
    } else if (isTeamDocumentName(message.document))
      error = this.store.merge(message.document, message.entries, 'replica');
    if (error) this.logger.warnThrottled('team replica', { topic, cause: error }, "ignored a replica's team state");
  }

  /** Publishes the documents in which another replica differed, and the digests. Call it periodically. */
  reconcile(): void {
    for (const name of this.#divergedDocuments) this.#publishEntries(name, this.store.read(name).values());
    this.#divergedDocuments.clear();
    const digests = Object.fromEntries(TEAM_DOCUMENT_NAMES.map((name) => [name, this.#getDigest(name)]));
    this.publish({ topic: this.#ownTopic, payload: JSON.stringify({ type: 'digests', digests }) });
  }

  #getDigest(name: TeamDocumentName): string {
    if (!this.#digests.has(name)) {
      const lines = Array.from(this.store.read(name).values(), (entry) => JSON.stringify(entry));
      this.#digests.set(name, hash('sha256', lines.sort().join('\n'), 'base64'));
    }
    return this.#digests.get(name)!;
  }

  #publishEntries(document: TeamDocumentName, entries: Iterable<TeamEntry>): void {
    const batches: TeamEntry[][] = [];
    let batchLength = Number.POSITIVE_INFINITY;
    for (const entry of entries) {
      if (batchLength > MAX_MESSAGE_LENGTH) {
        batches.push([]);
        batchLength = 0;
      }
      batches.at(-1)!.push(entry);
      batchLength += JSON.stringify(entry).length;
    }
    for (const batch of batches)
      this.publish({ topic: this.#ownTopic, payload: JSON.stringify({ type: 'entries', document, entries: batch }) });
  }
}
