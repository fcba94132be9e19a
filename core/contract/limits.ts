const MIB = 1024 * 1024;

/** Set above real use. Input past them is refused before any work is done. */
export const LIMITS = {
  objectsPerResource: 10_000,
  nestingDepth: 128,
  /** One manifest's text after decompression. */
  manifestBytes: 32 * MIB,
  /** All of a resource's content, once aliases, parameters and secrets are filled in. */
  contentBytes: 64 * MIB,
  /** The scalars, lists and mappings in all of it. */
  contentValues: 2_500_000,
  /** In one text, empty ones included. */
  documents: 50_000,
  /** In one YAML document: its keys and list items, and apart from those its lines and escapes. */
  yamlDocumentPieces: 1_200_000,
  pathCharacters: 1000,
  /** How often a path may read the fields of its object: on average, and in all. */
  pathReadsPerField: 32,
  pathReads: 500_000,
  /** The API server's own cap on a request. */
  objectBytes: 3 * MIB,
} as const;

/** Set by AWS. */
export const AWS_LIMITS = {
  responseBytes: 4096,
  eventBytes: MIB,
  templateBytes: 1_000_000,
  serviceTimeoutSeconds: 3600,
} as const;
