#if !defined(_WIN32) && !defined(__APPLE__) && !defined(_XOPEN_SOURCE)
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier)
#endif

#include "base/disk.h"

#include <errno.h>
#include <string.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

bool td_widen_path(const char *path, wchar_t *wide) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, TD_PATH_SIZE) ||
           MultiByteToWideChar(CP_ACP, 0, path, -1, wide, TD_PATH_SIZE);
}

// Windows counts tenths of a microsecond since 1601.
static void split_time(LARGE_INTEGER time, int64_t *seconds, int64_t *fraction) {
    const int64_t ticks_in_a_second = 10000000, seconds_until_1970 = 11644473600;
    *seconds = time.QuadPart / ticks_in_a_second - seconds_until_1970;
    *fraction = time.QuadPart % ticks_in_a_second * 100;
}

static td_file_kind look_at_handle(HANDLE file, td_file_facts *facts) {
    BY_HANDLE_FILE_INFORMATION about;
    FILE_BASIC_INFO times;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &about) ||
        !GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times))
        return TD_FILE_SPECIAL;
    if (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) return TD_FILE_FOLDER;
    if (!facts) return TD_FILE_REGULAR;
    facts->device = about.dwVolumeSerialNumber;
    facts->inode = (int64_t)((uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow);
    facts->size = (int64_t)((uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow);
    split_time(times.LastWriteTime, &facts->modified, &facts->modified_fraction);
    split_time(times.ChangeTime, &facts->changed, &facts->changed_fraction);
    return TD_FILE_REGULAR;
}

td_file_kind td_file_look(const char *path, td_file_facts *facts) {
    // Opening a named pipe, even to look at it, would take up one of its connections.
    if (strncmp(path, "//./", 4) == 0 || strncmp(path, "\\\\.\\", 4) == 0) return TD_FILE_SPECIAL;
    wchar_t wide[TD_PATH_SIZE];
    if (!td_widen_path(path, wide)) return TD_FILE_MISSING;
    HANDLE file = CreateFileW(wide, FILE_READ_ATTRIBUTES, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE) return TD_FILE_MISSING;
    td_file_kind kind = look_at_handle(file, facts);
    CloseHandle(file);
    return kind;
}

FILE *td_file_open(const char *path) {
    wchar_t wide[TD_PATH_SIZE];
    if (td_widen_path(path, wide)) return _wfopen(wide, L"rb");
    errno = ENAMETOOLONG;
    return NULL;
}

bool td_full_path(const char *path, char *full) {
    wchar_t wide[TD_PATH_SIZE], wide_full[TD_PATH_SIZE];
    DWORD length = td_widen_path(path, wide) ? GetFullPathNameW(wide, TD_PATH_SIZE, wide_full, NULL) : 0;
    return length && length < TD_PATH_SIZE &&
           WideCharToMultiByte(CP_UTF8, 0, wide_full, -1, full, TD_PATH_SIZE, NULL, NULL);
}

#else

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

td_file_kind td_file_look(const char *path, td_file_facts *facts) {
    struct stat about;
    if (stat(path, &about) != 0) return TD_FILE_MISSING;
    if (!S_ISREG(about.st_mode)) return S_ISDIR(about.st_mode) ? TD_FILE_FOLDER : TD_FILE_SPECIAL;
    if (!facts) return TD_FILE_REGULAR;
#ifdef __APPLE__
    struct timespec modified = about.st_mtimespec, changed = about.st_ctimespec;
#else
    struct timespec modified = about.st_mtim, changed = about.st_ctim;
#endif
    *facts = (td_file_facts){.device = (int64_t)about.st_dev,
                             .inode = (int64_t)about.st_ino,
                             .size = about.st_size,
                             .modified = modified.tv_sec,
                             .changed = changed.tv_sec,
                             .modified_fraction = modified.tv_nsec,
                             .changed_fraction = changed.tv_nsec};
    return TD_FILE_REGULAR;
}

FILE *td_file_open(const char *path) { return fopen(path, "rb"); }

bool td_full_path(const char *path, char *full) {
    _Static_assert(PATH_MAX <= TD_PATH_SIZE, "realpath needs room for any path");
    return realpath(path, full) != NULL;
}

#endif
