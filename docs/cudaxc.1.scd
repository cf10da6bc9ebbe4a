cudaxc(1)

# NAME

cudaxc - CUDA cross-compilation in one command

# SYNOPSIS

*cudaxc* _COMMAND_ [_OPTION_...] [_ARGUMENT_...]

# DESCRIPTION

*cudaxc setup* makes a _kit_: one folder with all that a CUDA cross build needs,
and the files that point Meson, CMake, pkg-config and Make at it. It needs no
root, container, login or board.

Every command takes *--json*, *-q* (*--quiet*), *-v* (*--verbose*) and *--help*.
Results go to standard output, progress and messages to standard error.
*--kit* _DIR_ defaults to *$CUDAXC_KIT*, else to the only kit in _.cudaxc/_ here
or in a parent folder.

# COMMANDS

*setup* _TARGET_
	Make or update a kit, prove it with a small build, and print what to type
	next. A kit changes all at once or not at all.

*add*, *remove* [_TARGET_]
	Change the lists of *--with*, *--packages*, *--gpu*, *--apt* and *--keyring*
	in the nearest lock, and update the kit.

*run* [*--kit* _DIR_] *--* _COMMAND_...
	Run a command in the kit's environment, and end with its exit status.

*check* [*--kit* _DIR_] [*--gpu* _SM_,...] [*--driver* _X.Y_] _PATH_...
	Tell whether programs, libraries, archives or the built files in folders
	will start on the target. The two options describe the board in place of
	what the kit knows.

*bundle* [*--kit* _DIR_] *-o*|*--output* _DIR_ _FILE_...
	Gather programs and the libraries that the target lacks.

*targets* [_TARGET_]
	List the targets, or show one with its keys and libraries.

*resolve* _TARGET_ [*--from* _DIR_]
	Find and validate a target's tree in an installed toolkit. Writes nothing.

*mirror* [*--lock* _FILE_] [*--offline*] _DIR_
	Copy every download that the lock names into a folder for *CUDAXC_MIRROR*.

*cache* *dir*|*list*|*verify*|*prune* [*--older-than* _DAYS_] [*--all*]
	*verify* hashes every file and removes what is damaged; it then ends with
	status 3. *prune* removes what was not used for 30 days, or everything. It
	waits for running setups, and kits do not depend on the cache.

*doctor* [*--kit* _DIR_] [_TARGET_]
	Show what this machine, a target and the kits have and lack, with the
	command that mends each lack. Offline. A lack does not change the status.

# OPTIONS OF SETUP

The lock remembers the options down to *--api*. One that is given replaces the
lock's, one that is left out keeps it, and an empty value clears it.

*--cuda* _X.Y_[_.Z_]
	The release. _X.Y_ is its newest known patch; a full label is tried even if
	it is unknown.

*--with* _NAME_,...
	Libraries, by CMake's CUDA:: names in any letter case; or *all*, or
	*all_static*.

*--gpu* _SM_,...
	The GPU architectures to build for where the project names none. 87, sm_87
	and 8.7 are the same.

*--from* _PATH_|_URL_
	Where CUDA comes from; repeatable. A toolkit or a target's tree; a redist
	server, or a folder with redistrib\_\*.json; or .deb, .whl, tar and zip files,
	or a folder of them, for the build machine and the target mixed.

	Without it: the lock; else CUDA in the *--sysroot*; else an installed
	toolkit that has the target and the libraries; else the target's own source.

*--cudnn* _X.Y.Z_
	The release for *--with cudnn*.

*--cc* _PROGRAM_
	The cross compiler, a gcc or clang. Default: an installed gcc that nvcc
	takes (the locked one, the board's major version, or the newest), else the
	target's pinned download.

*--sysroot* _DIR_|_ARCHIVE_
	A board's root file system, in place of the target's own sysroot.

*--apt* '_URL SUITE_ [_COMPONENT_...]', *--keyring* _FILE_
	Build the sysroot from these repositories, signed by these keys. Both are
	repeatable. A flat repository has the suite ./

*--packages* _NAME_,...
	More packages in the sysroot, with what they depend on.

*--ndk* _DIR_, *--api* _N_
	The Android NDK and API level.

*--accept-ndk-license*
	Accept Google's terms, so that an NDK may be downloaded.

*-o*, *--output* _DIR_; *--lock* _FILE_
	Default: _.cudaxc/TARGET_ and _cudaxc.lock_.

*--locked*, *--update*
	Fail if the lock would change; or resolve its request afresh.

*--offline*
	Open no socket. Local folders and the cache still serve.

*--dry-run*
	Print the plan and its download size. Reads indexes only.

*--no-self-test*
	Skip the closing build.

*--cmake-preset*
	Add the preset cudaxc-_TARGET_ to _CMakeUserPresets.json_.

# ENVIRONMENT

An empty variable counts as unset.

*CUDAXC_CACHE_DIR*
	Default: _cudaxc_ in the XDG cache folder.

*CUDAXC_MIRROR*
	A URL or folder. Each http(s)://_HOST_/_PATH_ is read from
	_MIRROR_/_HOST_/_PATH_, and nothing else is contacted unless the mirror
	itself redirects there.

*CUDAXC_TARGET_PATH*
	Folders with target files, separated by colons; see *cudaxc-target*(5).

*CUDAXC_STRICT*
	The shims refuse a path of the build machine instead of redirecting it.

*CUDAXC_STALL_SECONDS*
	How long a download may stand still before it is tried again. Default: 30.

*NO_COLOR*
	No colour.

Proxy variables, _~/.netrc_, *NETRC*, *CURL_CA_BUNDLE*, *SSL_CERT_FILE* and
*SSL_CERT_DIR* work as for *curl*(1).

# JSON

*setup*
	target, cuda_version, flavour, gpu, download_size, artifacts (each name, url,
	sha256, size, role), jetpack for a board; after a real run kit, compiler,
	glibc and changed.

*resolve*
	target_dir, include_dir, library_dir, stub_dir, cuda_version, libraries.

*check*
	findings (each rule, severity, file, message), skipped (each rule, reason),
	unreadable, files.

*doctor*
	checks (each subject, ok, message, and remedy for a lack).

# EXIT STATUS

0 done; 1 *check* found an error; 2 wrong usage; 3 the work failed.

# SEE ALSO

*cudaxc-target*(5), *cudaxc-lock*(5)
