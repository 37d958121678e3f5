#!/usr/bin/env nextflow
// One fewmark run for each feature table, then the scoreboard.

params.features = 'matrices/*_matrix.parquet'
params.samples = null
params.outdir = 'results'
params.seed = 42
params.deterministic = true
// More options for `fewmark run`. Write them after an equals sign, as in --options='--gpu'.
// Without the sign, Nextflow takes '--gpu' for a parameter of its own and sets this one to true.
params.options = ''

process RUN {
    tag "${table.name}"
    publishDir params.outdir, mode: 'copy'

    input:
    path table
    path samples

    output:
    path "${table.name}.results"

    script:
    def labels = samples ? "--samples '${samples}'" : ''
    def mode = params.deterministic.toString().toBoolean() ? '--deterministic' : '--no-deterministic'
    """
    fewmark run '${table}' ${labels} --seed ${params.seed} ${mode} --jobs ${task.cpus} ${params.options} --out '${table.name}.results'
    """
}

process SCOREBOARD {
    publishDir params.outdir, mode: 'copy'

    input:
    path runs

    output:
    path 'scoreboard.tsv'
    path 'results.json'
    path 'report.html'

    script:
    """
    fewmark scoreboard .
    """
}

workflow {
    if (params.options.toString() == 'true') {
        error("--options was given no value. Write it with an equals sign, as in --options='--gpu'")
    }
    def tables = channel.fromPath(params.features, checkIfExists: true)
    def samples = params.samples ? file(params.samples, checkIfExists: true) : []
    SCOREBOARD(RUN(tables, samples).collect())
}
