import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';

export const LOOPBACK = '127.0.0.1';

export interface Listener {
  readonly port: number;
  /** Cuts open connections too. */
  readonly stop: () => Promise<void>;
}

export async function listen(server: Server, port = 0): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        sockets.forEach((socket) => socket.destroy());
      }),
  };
}

/** Below the range that systems hand out for port 0, so that no other stand-in takes one before its program starts. */
export async function freePorts(count: number): Promise<number[]> {
  const listeners: Listener[] = [];
  while (listeners.length < count) {
    try {
      listeners.push(await listen(createServer(), randomInt(10_000, 32_768)));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
  await Promise.all(listeners.map((listener) => listener.stop()));
  return listeners.map((listener) => listener.port);
}

export interface Answer {
  readonly status: number;
  readonly headers?: Record<string, string>;
  readonly body?: string | Buffer;
}

export function json(body: unknown, status = 200, headers: Record<string, string> = {}): Answer {
  return { status, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) };
}

export function write(response: ServerResponse, { status, headers, body = '' }: Answer): void {
  response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
}

/** A request listener from a function of the whole request. A fault in the stand-in itself is a 500 with its stack. */
export function answering(
  answer: (request: IncomingMessage, body: Buffer) => Answer | Promise<Answer>,
): RequestListener {
  return (request, response) => {
    void buffer(request)
      .then((body) => answer(request, body))
      .catch((error: Error) => ({ status: 500, body: String(error.stack) }))
      .then((result) => write(response, result));
  };
}
