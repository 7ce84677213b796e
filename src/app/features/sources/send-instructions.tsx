import type { SourcesReport } from '../../../protocol/sources';
import { useUrlParams } from '../../session/url-params';
import { CommandLine } from './command-line';

const EXAMPLE_PAYLOAD = `'{"speed":31.5,"gear":3}'`;

/** Commands that send a first sample to this relay, with its own host and ports. */
export function SendInstructions({ report: { broker, sources } }: { report: SourcesReport }) {
  const host = new URL(useUrlParams().server, location.href).hostname.replace(/^\[|\]$/g, '');
  const udpInput = sources.find(({ kind, isRemote }) => kind === 'udp' && !isRemote);
  const [, udpHost, udpPort] = /^udp:\/\/\[?(.*?)\]?:(\d+)$/.exec(udpInput?.name ?? '') ?? [];
  const login = broker.user ? ` -u ${broker.user} -P PASSWORD` : '';
  const address = broker.isEmbedded ? `-h ${host} -p ${broker.port}${login}` : '-h BROKER';
  return (
    <>
      {udpPort && (
        <>
          <h3>Send over UDP</h3>
          <CommandLine
            text={`echo ${EXAMPLE_PAYLOAD} | nc -u -w1 ${udpInput?.isUnauthenticated ? host : udpHost} ${udpPort}`}
          />
        </>
      )}
      <h3>Send over MQTT</h3>
      <CommandLine text={`mosquitto_pub ${address} -t query/live/kart/dash -m ${EXAMPLE_PAYLOAD}`} />
      {login && (
        <p className="hint">PASSWORD is in the file that the relay named at startup, or is its --mqtt-password.</p>
      )}
      {!broker.isEmbedded && <p className="hint">BROKER is the host of the broker that this relay is connected to.</p>}
      <h3>Read a radio or a CAN adapter</h3>
      <p className="hint">Start the relay again with its serial port. Lines of JSON, CSV and name:value all work.</p>
      <CommandLine text="pitwall serve --input 'serial:/dev/ttyUSB0?baud=115200'" />
      <CommandLine text="pitwall serve --input 'serial:/dev/ttyACM0?bitrate=500000' --dbc car.dbc" />
    </>
  );
}
