# Installs Debrief for this user on Windows, in %LOCALAPPDATA%\Programs\debrief or in $env:DEBRIEF_PREFIX.
& {
    $ErrorActionPreference = 'Stop'
    $release = '@RELEASE@'
    $prefix = if ($env:DEBRIEF_PREFIX) { $env:DEBRIEF_PREFIX } else { Join-Path $env:LOCALAPPDATA 'Programs\debrief' }
    $processor = if ($env:PROCESSOR_ARCHITECTURE -eq 'ARM64') { 'aarch64' } else { 'x86_64' }
    $bin = Join-Path $prefix 'bin'

    $work = Join-Path ([IO.Path]::GetTempPath()) ([IO.Path]::GetRandomFileName())
    $null = New-Item -ItemType Directory -Force -Path $work, $bin
    try {
        $web = New-Object Net.WebClient
        $line = $web.DownloadString("$release/SHA256SUMS") -split '\r?\n' -like "*-$processor-pc-windows-msvc.tar.gz"
        if (-not $line) { throw "Debrief was not installed: this release has no build for $processor." }
        $sum, $name = -split $line[0]
        $archive = Join-Path $work $name
        $web.DownloadFile("$release/$name", $archive)
        if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $sum) {
            throw "Debrief was not installed: $name does not have its checksum."
        }
        # A program that is running can be renamed, though not replaced.
        Get-ChildItem -LiteralPath $bin -Filter 'debrief*.old' | Remove-Item -ErrorAction SilentlyContinue
        foreach ($program in Get-ChildItem -LiteralPath $bin -Filter 'debrief*.exe') {
            Rename-Item -LiteralPath $program.FullName -NewName "$($program.BaseName)-$([DateTime]::Now.Ticks).old"
        }
        # The tar of Git for Windows takes a drive letter for a host.
        $tar = if ($env:SystemRoot) { Join-Path $env:SystemRoot 'System32\tar.exe' } else { 'tar' }
        & $tar -xzf $archive --strip-components=1 -C $prefix
        if ($LASTEXITCODE -ne 0) { throw "Debrief was not installed: $name cannot be unpacked." }
    }
    finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }

    $path = [Environment]::GetEnvironmentVariable('Path', 'User')
    if (($path -split ';') -notcontains $bin) {
        [Environment]::SetEnvironmentVariable('Path', "$path;$bin".TrimStart(';'), 'User')
    }
    Write-Output "Installed Debrief in $bin. A new terminal will find it."
}
