// Reading and replacing whole files. A replacement is written beside its target, flushed, and renamed over it, so
// the target is never seen half written. Each platform gives read_file and replace_file.
#if !defined(_WIN32) && !defined(__APPLE__) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#endif

#include "base/file.h"

#include "base/disk.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_TRANSFER = 1 << 30, // bytes in one system call
    MIN_READ = 4096,
    MAX_ATTEMPTS = 1000, // at finding a free temporary name
    TEMPORARY_NAME_SIZE = 64,
};

static size_t transfer_size(size_t left) { return left < MAX_TRANSFER ? left : MAX_TRANSFER; }

static tide_status refuse(td_heap *heap, const char *verb, const char *path, const char *cause) {
    return td_fail(heap, TIDE_IO, "cannot %s '%s': %s", verb, path, cause);
}

// Makes room for a read and returns its size, or zero. The file's size is only a hint: pipes have none, and files grow.
static size_t make_room(td_heap *heap, tide_bytes *out, uint64_t hint) {
    size_t length = out->length;
    if (length + 1 >= out->capacity || (length == 0 && hint + 1 >= out->capacity)) {
        size_t more = length == 0 && hint >= MIN_READ && hint < SIZE_MAX / 4 ? (size_t)hint + 1 : MIN_READ;
        if (td_bytes_append(heap, out, NULL, more) != TIDE_OK) return 0;
        out->length = length;
    }
    return transfer_size(out->capacity - 1 - length);
}

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <wchar.h>
#include <windows.h>

static tide_status refuse_code(td_heap *heap, const char *verb, const char *path, DWORD code) {
    wchar_t wide[256];
    char cause[3 * 256];
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
    int length = (int)FormatMessageW(flags, NULL, code, 0, wide, sizeof wide / sizeof *wide, NULL);
    length = WideCharToMultiByte(CP_UTF8, 0, wide, length, cause, sizeof cause - 1, NULL, NULL);
    cause[length] = '\0';
    while (length && strchr(". \r\n", cause[length - 1])) cause[--length] = '\0';
    if (!length) snprintf(cause, sizeof cause, "Windows error %lu", (unsigned long)code);
    return refuse(heap, verb, path, cause);
}

static HANDLE open_existing(const wchar_t *path, DWORD access) {
    DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    return CreateFileW(path, access, sharing, NULL, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
}

static tide_status read_file(td_heap *heap, const char *path, tide_bytes *out) {
    wchar_t wide[TD_PATH_SIZE];
    HANDLE file = td_widen_path(path, wide) ? open_existing(wide, GENERIC_READ) : INVALID_HANDLE_VALUE;
    if (file == INVALID_HANDLE_VALUE) return refuse_code(heap, "read", path, GetLastError());
    LARGE_INTEGER size;
    if (!GetFileSizeEx(file, &size)) size.QuadPart = 0;
    tide_status status = TIDE_OK;
    for (DWORD got = 1; got && status == TIDE_OK;) {
        size_t room = make_room(heap, out, (uint64_t)size.QuadPart);
        if (!room)
            status = TIDE_NO_MEMORY;
        else if (ReadFile(file, out->data + out->length, (DWORD)room, &got, NULL))
            out->length += got;
        else if (GetLastError() != ERROR_BROKEN_PIPE)
            status = refuse_code(heap, "read", path, GetLastError());
    }
    CloseHandle(file);
    return status;
}

// Closes the file. Returns zero or the error's code.
static DWORD write_and_close(HANDLE file, const char *data, size_t length, bool flush) {
    DWORD code = 0;
    for (DWORD put = 0; length && !code; data += put, length -= put)
        if (!WriteFile(file, data, (DWORD)transfer_size(length), &put, NULL)) code = GetLastError();
    if (!code && flush && !FlushFileBuffers(file)) code = GetLastError();
    if (!CloseHandle(file) && !code) code = GetLastError();
    return code;
}

static HANDLE create_beside(const wchar_t *target, wchar_t *temporary) {
    size_t folder = wcslen(target);
    while (folder && !wcschr(L"\\/:", target[folder - 1])) folder--;
    wmemcpy(temporary, target, folder);
    HANDLE file = INVALID_HANDLE_VALUE;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        swprintf(temporary + folder, TEMPORARY_NAME_SIZE, L".tide-%lu-%d.tmp", GetCurrentProcessId(), attempt);
        file = CreateFileW(temporary, GENERIC_WRITE, 0, NULL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
        if (file != INVALID_HANDLE_VALUE || GetLastError() != ERROR_FILE_EXISTS) break;
    }
    return file;
}

// ReplaceFileW would also keep the permissions, but it can fail with the target gone. A rename cannot.
static void copy_permissions(const wchar_t *from, const wchar_t *to) {
    DWORD descriptor[1024], needed = 0;
    if (GetFileSecurityW(from, DACL_SECURITY_INFORMATION, descriptor, sizeof descriptor, &needed))
        SetFileSecurityW(to, DACL_SECURITY_INFORMATION, descriptor);
}

static DWORD write_over(wchar_t *target, const void *data, size_t length) {
    HANDLE old = open_existing(target, GENERIC_WRITE);
    bool exists = old != INVALID_HANDLE_VALUE;
    if (!exists && GetLastError() != ERROR_FILE_NOT_FOUND) return GetLastError();
    if (exists && GetFileType(old) != FILE_TYPE_DISK) return write_and_close(old, data, length, false);

    wchar_t temporary[TD_PATH_SIZE + TEMPORARY_NAME_SIZE];
    if (exists) {
        DWORD resolved = GetFinalPathNameByHandleW(old, temporary, TD_PATH_SIZE, FILE_NAME_NORMALIZED);
        if (resolved && resolved < TD_PATH_SIZE) wmemcpy(target, temporary, resolved + 1);
        CloseHandle(old);
    }
    HANDLE file = create_beside(target, temporary);
    if (file == INVALID_HANDLE_VALUE) return GetLastError();
    if (exists) copy_permissions(target, temporary);
    DWORD code = write_and_close(file, data, length, true);
    if (!code && !MoveFileExW(temporary, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
        code = GetLastError();
    if (code) DeleteFileW(temporary);
    return code;
}

static tide_status replace_file(td_heap *heap, const char *path, const void *data, size_t length) {
    wchar_t target[TD_PATH_SIZE];
    DWORD code = td_widen_path(path, target) ? write_over(target, data, length) : ERROR_FILENAME_EXCED_RANGE;
    return code ? refuse_code(heap, "write", path, code) : TIDE_OK;
}

#else

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static tide_status read_file(td_heap *heap, const char *path, tide_bytes *out) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return refuse(heap, "read", path, strerror(errno));
    struct stat info;
    uint64_t size = fstat(file, &info) == 0 && S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0;
    tide_status status = TIDE_OK;
    for (ssize_t got = 1; got && status == TIDE_OK;) {
        size_t room = make_room(heap, out, size);
        got = room ? read(file, out->data + out->length, room) : -1;
        if (got >= 0)
            out->length += (size_t)got;
        else if (!room)
            status = TIDE_NO_MEMORY;
        else if (errno != EINTR)
            status = refuse(heap, "read", path, strerror(errno));
    }
    close(file);
    return status;
}

// The functions from here on return zero or an errno, unless they say otherwise.

static int flush_to_disk(int file) {
#ifdef F_FULLFSYNC // on macOS, fsync stops at the drive's cache
    if (fcntl(file, F_FULLFSYNC) == 0) return 0;
#endif
    while (fsync(file) != 0)
        if (errno != EINTR) return errno == EINVAL ? 0 : errno; // EINVAL: this kind of file has nothing to flush
    return 0;
}

static int write_and_close(int file, const char *data, size_t length) {
    int code = 0;
    for (size_t done = 0; done < length && !code;) {
        ssize_t put = write(file, data + done, transfer_size(length - done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            code = put == 0 ? ENOSPC : errno;
    }
    if (!code) code = flush_to_disk(file);
    if (close(file) != 0 && errno != EINTR && !code) code = errno;
    return code;
}

// The length of the path up to and including its last slash.
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

// Unlike realpath, this follows a link to a file that is not there yet.
static int follow_links(const char *path, char *target) {
    if (strlen(path) >= TD_PATH_SIZE) return ENAMETOOLONG;
    memcpy(target, path, strlen(path) + 1);
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[TD_PATH_SIZE];
        ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0) return 0;
        size_t folder = link[0] == '/' ? 0 : folder_length(target);
        if (folder + (size_t)length >= TD_PATH_SIZE) return ENAMETOOLONG;
        memcpy(target + folder, link, (size_t)length);
        target[folder + (size_t)length] = '\0';
    }
    return ELOOP;
}

// Returns the open file, or -1 with errno set. The name is short because the target's may be as long as names get.
static int create_beside(const char *target, char *temporary, mode_t mode) {
    size_t folder = folder_length(target);
    memcpy(temporary, target, folder);
    int file = -1;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        snprintf(temporary + folder, TEMPORARY_NAME_SIZE, ".tide-%ld-%d.tmp", (long)getpid(), attempt);
        file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file >= 0 || errno != EEXIST) break;
    }
    return file;
}

// This may fail silently: only root can change a file's owner, and some file systems have no permissions.
static void copy_permissions(const struct stat *from, int to) {
    bool same_group = fchown(to, from->st_uid, from->st_gid) == 0 || fchown(to, (uid_t)-1, from->st_gid) == 0;
    mode_t mode = from->st_mode & 0777;
    fchmod(to, same_group ? mode : (mode & 0707) | ((mode & 07) << 3));
}

// Makes the rename durable. It has already happened, so a failure here is not one to report.
static void flush_folder(char *path) {
    path[folder_length(path)] = '\0';
    int folder = open(*path ? path : ".", O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    flush_to_disk(folder);
    close(folder);
}

static int write_over(const char *path, const void *data, size_t length) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) return errno;
    if (exists && !S_ISREG(old.st_mode)) {
        int device = open(path, O_WRONLY | O_CLOEXEC);
        return device < 0 ? errno : write_and_close(device, data, length);
    }
    if (exists && access(path, W_OK) != 0) return errno; // a rename would ignore that the file is read-only

    char target[TD_PATH_SIZE], temporary[TD_PATH_SIZE + TEMPORARY_NAME_SIZE];
    int code = follow_links(path, target);
    if (code) return code;
    int file = create_beside(target, temporary, exists ? 0600 : 0666);
    if (file < 0) return errno;
    if (exists) copy_permissions(&old, file);
    code = write_and_close(file, data, length);
    if (!code && rename(temporary, target) != 0) code = errno;
    if (code)
        unlink(temporary);
    else
        flush_folder(target);
    return code;
}

static tide_status replace_file(td_heap *heap, const char *path, const void *data, size_t length) {
    int code = write_over(path, data, length);
    return code ? refuse(heap, "write", path, strerror(code)) : TIDE_OK;
}

#endif

tide_status td_file_read(td_heap *heap, const char *path, tide_bytes *out) {
    out->length = 0;
    if (!path || !*path) return refuse(heap, "read", "", "the path is empty");
    tide_status status = read_file(heap, path, out);
    if (status != TIDE_OK) out->length = 0;
    if (out->data) out->data[out->length] = '\0';
    return status == TIDE_NO_MEMORY ? td_fail(heap, status, "out of memory reading '%s'", path) : status;
}

tide_status td_file_replace(td_heap *heap, const char *path, const void *data, size_t length) {
    if (!path || !*path) return refuse(heap, "write", "", "the path is empty");
    return replace_file(heap, path, data, length);
}
